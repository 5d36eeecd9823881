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
import dev.trtllm.operator.slurm.HostList;
import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Reply;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.Printable;
import dev.trtllm.operator.text.Script;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A job, or one task of an array, as Slurm has it now.
 *
 * @param id a task's own, which is what srun takes
 * @param first the node that runs the batch script
 * @param gpus how many it has on each of its nodes
 * @param gpusPerNode false if it asked for them for the whole job, or for each task
 */
record RunningJob(String id, String first, Map<String, Integer> gpus, boolean gpusPerNode) {
  private static final Script FIND = Script.load(RunningJob.class, "find-job.sh");
  private static final Script START = Script.load(RunningJob.class, "start-step.sh");
  private static final Pattern NODES = Pattern.compile(" *Nodes=(\\S+) .*");
  private static final Pattern GPUS =
      Pattern.compile("[=,]gpu(?::[^:(, ]+)?(?::|\\(CNT:)(\\d{1,4})(?![\\w:])");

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
    String[] row = reply.stdout().lines().findFirst().orElse("").split("\\|", 4);
    boolean ours = row.length == 4 && row[3].equals(job.directory() + WorkDir.SCRIPT);
    if (!ours || !row[1].equals("RUNNING")) {
      throw new Problem(
          Exit.NOT_FOUND,
          "Job %s is %s, and exec needs it to be running."
              .formatted(name, ours ? row[1] : "no longer in the queue"));
    }
    return new RunningJob(
        row[0],
        row[2],
        gpusByNode(reply.stdout()),
        !reply.stdout().matches("(?s).*TresPer(Job|Task|Socket)=\\S*gpu.*"));
  }

  static Map<String, Integer> gpusByNode(String details) {
    Map<String, Integer> gpus = new LinkedHashMap<>();
    for (Matcher nodes : details.lines().map(NODES::matcher).filter(Matcher::matches).toList()) {
      int count =
          GPUS.matcher(nodes.group())
              .results()
              .mapToInt(type -> Integer.parseInt(type.group(1)))
              .sum();
      HostList.expand(nodes.group(1)).forEach(node -> gpus.put(node, count));
    }
    return gpus;
  }

  /** The script that runs {@code step} on one of the job's nodes. */
  String start(String step, @Nullable String node, boolean onTerminal) {
    return START
        .bind()
        .set("trtllm_options", srunOptions(node))
        .set("trtllm_pty", onTerminal)
        .set("trtllm_uneven_gpus", !gpusPerNode && Set.copyOf(gpus.values()).size() > 1)
        .set("trtllm_step", step)
        .text();
  }

  /** The options of a step with one task that shares all that the job has on that node. */
  private List<String> srunOptions(@Nullable String node) {
    if (node != null && !gpus.containsKey(node)) {
      throw Problem.usage(
          "Job %s does not run on %s. Its nodes are %s."
              .formatted(id, node, Printable.clip(String.join(", ", gpus.keySet()), 300)));
    }
    String chosen = requireNonNullElse(node, first);
    List<String> options =
        new ArrayList<>(
            List.of(
                "--jobid=" + id,
                "--nodelist=" + chosen,
                "--nodes=1",
                "--ntasks=1",
                "--overlap",
                "--whole",
                "--mpi=none",
                "--export=ALL",
                "--chdir=/",
                "--job-name=trtllm-exec",
                "--quiet"));
    // The step would inherit a count that does not fit this node.
    if (!gpusPerNode) {
      int count = gpus.getOrDefault(chosen, 0);
      options.add(count == 0 ? "--gres=none" : "--gpus=" + count);
    }
    return options;
  }
}
