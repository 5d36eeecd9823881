package dev.trtllm.operator.site;

import dev.trtllm.operator.ssh.Command;
import dev.trtllm.operator.ssh.Shell;
import dev.trtllm.operator.ssh.ShellException;
import dev.trtllm.operator.text.KeyValues;
import dev.trtllm.operator.text.Script;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Whether a login can be used: the Slurm command that its PATH lacks, or why it cannot write. */
public record Probe(
    @Nullable String missing, String path, boolean hasSacct, @Nullable String unwritable) {
  private static final Script SCRIPT = Script.load(Probe.class, "probe.sh");

  public static Probe run(Shell shell, SiteSettings settings) throws ShellException {
    Map<String, String> found =
        KeyValues.parse(shell.run(new Command(SCRIPT, settings.markers())).stdout());
    return new Probe(
        found.get("missing"),
        found.getOrDefault("path", "empty"),
        found.containsKey("sacct"),
        found.get("unwritable"));
  }
}
