package dev.trtllm.operator.cli;

import static java.util.stream.Collectors.joining;

import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import dev.trtllm.operator.slurm.HostList;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Answers kubectl's completion protocol: a candidate on each line, then a directive. */
final class Completion {
  static final String COMMAND = "__complete";

  private static final String FILES = ":0";
  private static final String NO_FILES = ":4";
  private static final String DIRECTORIES = ":16";

  private Completion() {}

  /** The last word is the one being typed, and may be empty. */
  static String of(CommandLine parser, Session session, List<String> words) {
    String typed = words.isEmpty() ? "" : words.get(words.size() - 1);
    List<String> before = words.subList(0, Math.max(0, words.size() - 1));
    CommandSpec command =
        before.stream()
            .map(parser.getSubcommands()::get)
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(parser)
            .getCommandSpec();
    int equals = typed.startsWith("--") ? typed.indexOf('=') : -1;
    OptionSpec option =
        command
            .optionsMap()
            .get(
                equals > 0
                    ? typed.substring(0, equals)
                    : before.isEmpty() ? "" : before.get(before.size() - 1));
    ArgSpec wanted =
        option != null && takesValue(option, typed, equals)
            ? option
            : typed.startsWith("-")
                ? null
                : command.positionalParameters().stream().findFirst().orElse(null);
    if (wanted != null && wanted.type().equals(Path.class)) {
      return wanted.paramLabel().equals("DIR") ? DIRECTORIES : FILES;
    }
    // Only the flags that choose a cluster matter, so a line that is still wrong does no harm.
    parser.getCommandSpec().parser().collectErrors(true);
    command.parser().collectErrors(true);
    parser.parseArgs(before.toArray(String[]::new));
    Stream<String> candidates =
        wanted != null
            ? values(wanted, command, session, typed)
            : typed.startsWith("-")
                ? command.options().stream()
                    .map(flag -> flag.longestName() + "\t" + flag.description()[0])
                : command.subcommands().entrySet().stream()
                    .map(
                        sub ->
                            sub.getKey()
                                + "\t"
                                + sub.getValue().getCommandSpec().usageMessage().description()[0]);
    String prefix = wanted == null ? typed : typed.substring(equals + 1);
    return Stream.concat(
            candidates.filter(candidate -> candidate.startsWith(prefix)), Stream.of(NO_FILES))
        .collect(joining("\n"));
  }

  /** An option whose value may be left out does not take another option for it. */
  private static boolean takesValue(OptionSpec option, String typed, int equals) {
    return option.arity().max() > 0
        && (option.arity().min() > 0 || equals > 0 || !typed.startsWith("-"));
  }

  private static Stream<String> values(
      ArgSpec wanted, CommandSpec command, Session session, String typed) {
    if (wanted.isPositional() && !wanted.isMultiValue() && !wanted.stringValues().isEmpty()) {
      // What follows the name is a path or a command on the cluster.
      return Stream.empty();
    }
    if (wanted.completionCandidates() != null) {
      List<String> fixed = new ArrayList<>();
      wanted.completionCandidates().forEach(fixed::add);
      return fixed.stream();
    }
    try {
      return switch (wanted.paramLabel()) {
        case RunRef.LABEL ->
            session.kube().runs().stream()
                .map(run -> typed.contains("/") ? RunRef.of(run) : run.getMetadata().getName())
                .distinct();
        case "NODE" ->
            command.positionalParameters().get(0).stringValues().stream()
                .flatMap(name -> session.kube().run(name).statusOrNew().currentJob().stream())
                .flatMap(job -> Stream.ofNullable(job.nodes()))
                .flatMap(HostList::expand);
        case "NAMESPACE" ->
            session.kube().client().namespaces().list().getItems().stream()
                .map(item -> item.getMetadata().getName());
        case "CLUSTER" ->
            session
                .kube()
                .client()
                .resources(SlurmCluster.class)
                .inNamespace(session.kube().namespace())
                .list()
                .getItems()
                .stream()
                .map(item -> item.getMetadata().getName());
        case "CONTEXT" ->
            session.kube().client().getConfiguration().getContexts().stream()
                .map(NamedContext::getName);
        default -> Stream.empty();
      };
    } catch (KubernetesClientException | Problem unavailable) {
      // An error would land in the middle of the user's command line.
      return Stream.empty();
    }
  }
}
