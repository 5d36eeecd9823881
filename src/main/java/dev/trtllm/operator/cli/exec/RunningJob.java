package dev.trtllm.operator.cli.exec;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.JobStatus;
import dev.trtllm.operator.api.Phase;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.Indices;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.Printable;
import dev.trtllm.operator.text.Script;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A job, or one task of an array, as Slurm has it now.
 *
 * @param id a task's own, which is what srun takes
 * @param first the node that runs the batch script
 */
record RunningJob(String id, String first, List<String> nodes) {
  private static final Script FIND = Script.load(RunningJob.class, "find-job.sh");

  /** The run's job, as far as its status says that it can be running. */
  static JobStatus of(Run<?> run, @Nullable Integer index) {
    RunStatus status = run.statusOrNew();
    JobStatus job =
        status
            .currentJob()
            .filter(current -> current.id() != null && current.id().matches("\\d{1,10}"))
            .orElseThrow(
                () ->
                    new Problem(
                        Exit.NOT_FOUND,
                        "%1$s has no running job: it is %2$s. See `kubectl trtllm status %1$s`."
                            .formatted(
                                RunRef.of(run),
                                requireNonNullElse(status.phase(), Phase.PENDING))));
    Indices tasks = Input.INDICES.find(job).orElse(null);
    if (tasks == null && index != null) {
      throw Problem.usage(RunRef.of(run) + " is not running an array. Leave --index out.");
    }
    if (tasks != null && (index == null || index < 0 || !tasks.contains(index))) {
      throw Problem.usage(
          "%s is an array. Choose one of its tasks (%s) with --index."
              .formatted(RunRef.of(run), Printable.clip(tasks.toString(), 100)));
    }
    return job;
  }

  /** Slurm reuses ids, so the job must also run this attempt's script. */
  static RunningJob find(Shell shell, JobStatus job, @Nullable Integer index)
      throws ShellException {
    String name = job.id() + (index == null ? "" : "_" + index);
    Reply reply = shell.run(new Command(FIND, name));
    if (!reply.ok() && !reply.complaint().contains("Invalid job id")) {
      throw new Problem(
          Exit.UNREACHABLE,
          "Slurm does not say how job %s is doing (%s). `kubectl trtllm doctor` may say why."
              .formatted(name, reply.complaint()));
    }
    List<String> lines = reply.stdout().lines().toList();
    String[] row = lines.isEmpty() ? new String[0] : lines.get(0).split("\\|", 4);
    boolean ours = row.length == 4 && row[3].equals(job.directory() + WorkDir.SCRIPT);
    if (!ours || !row[1].equals("RUNNING")) {
      throw new Problem(
          Exit.NOT_FOUND,
          "Job %s is %s, and exec needs it to be running."
              .formatted(name, ours ? row[1] : "no longer in the queue"));
    }
    return new RunningJob(row[0], row[2], lines.subList(1, lines.size()));
  }

  /** The options of a step with one task that shares all that the job has on that node. */
  List<String> srunOptions(@Nullable String node) {
    if (node != null && !nodes.contains(node)) {
      throw Problem.usage(
          "Job %s does not run on %s. Its nodes are %s."
              .formatted(id, node, Printable.clip(String.join(", ", nodes), 300)));
    }
    return List.of(
        "--jobid=" + id,
        "--nodelist=" + requireNonNullElse(node, first),
        "--nodes=1",
        "--ntasks=1",
        "--overlap",
        "--whole",
        "--cpu-bind=none",
        "--mpi=none",
        "--export=ALL",
        "--chdir=/",
        "--job-name=trtllm-exec",
        "--quiet");
  }
}
