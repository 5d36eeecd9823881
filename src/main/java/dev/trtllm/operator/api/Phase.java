package dev.trtllm.operator.api;

import com.fasterxml.jackson.annotation.JsonProperty;

/** Where a run stands. The last four are for good. */
public enum Phase {
  @JsonProperty("Pending")
  PENDING("Pending"),
  @JsonProperty("Running")
  RUNNING("Running"),
  @JsonProperty("Succeeded")
  SUCCEEDED("Succeeded"),
  @JsonProperty("Failed")
  FAILED("Failed"),
  @JsonProperty("Cancelled")
  CANCELLED("Cancelled"),
  @JsonProperty("Skipped")
  SKIPPED("Skipped");

  private final String text;

  Phase(String text) {
    this.text = text;
  }

  public boolean isFinal() {
    return this != PENDING && this != RUNNING;
  }

  @Override
  public String toString() {
    return text;
  }
}
