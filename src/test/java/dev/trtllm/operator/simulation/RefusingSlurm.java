package dev.trtllm.operator.simulation;

import dev.trtllm.operator.slurm.JobRow;
import dev.trtllm.operator.slurm.JobUsage;
import dev.trtllm.operator.slurm.Slurm;
import dev.trtllm.operator.slurm.SlurmCommands;
import dev.trtllm.operator.slurm.SlurmException;
import dev.trtllm.operator.slurm.Submission;
import dev.trtllm.operator.ssh.Reply;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** A stand-in for a site's wrappers around the model of Slurm. The real code reads their words. */
final class RefusingSlurm implements Slurm {
  /** The words in which sbatch fails for a job, or null if it takes it. */
  Function<Batch, String> sbatch = batch -> null;

  String scancel;
  String release;
  boolean down;
  int submissions;
  int tests;

  private final Slurm model;

  RefusingSlurm(Slurm model) {
    this.model = model;
  }

  @Override
  public List<Submission> submitHeld(List<Batch> batches) throws IOException {
    List<Submission> answers = new ArrayList<>();
    for (Batch batch : batches) {
      submissions++;
      String words = sbatch.apply(batch);
      answers.addAll((words == null ? model : replying(words)).submitHeld(List.of(batch)));
    }
    return answers;
  }

  @Override
  public Submission test(Batch batch) throws IOException {
    tests++;
    return replying(sbatch.apply(batch)).test(batch);
  }

  @Override
  public List<JobRow> queue() throws IOException {
    if (down) {
      throw new SlurmException("squeue failed");
    }
    return model.queue();
  }

  @Override
  public Optional<String> cancel(Collection<String> ids) throws IOException {
    return scancel == null ? model.cancel(ids) : Optional.of(scancel);
  }

  @Override
  public Optional<String> release(Collection<String> ids, Collection<String> records)
      throws IOException {
    return release == null ? model.release(ids, records) : Optional.of(release);
  }

  @Override
  public List<JobRow> history(Collection<String> ids) throws IOException {
    return model.history(ids);
  }

  @Override
  public Map<String, JobUsage> usage(Collection<String> ids) throws IOException {
    return model.usage(ids);
  }

  @Override
  public boolean hold(Collection<String> ids) throws IOException {
    return model.hold(ids);
  }

  @Override
  public Optional<String> amend(String id, String field, String value) throws IOException {
    return model.amend(id, field, value);
  }

  private static Slurm replying(String words) {
    Reply reply = new Reply(words == null ? 0 : 1, new byte[0], words == null ? "" : words);
    return new SlurmCommands(
        commands -> List.of(reply), Duration.ofMinutes(1), (command, ok) -> {}, "model");
  }
}
