package dev.trtllm.operator.api;

import com.fasterxml.jackson.annotation.JsonProperty;

/** The two kinds of run. */
public enum RunKind {
  @JsonProperty("TrtllmBuild")
  TRTLLM_BUILD("TrtllmBuild"),
  @JsonProperty("SlurmJob")
  SLURM_JOB("SlurmJob");

  private final String text;

  RunKind(String text) {
    this.text = text;
  }

  @Override
  public String toString() {
    return text;
  }
}
