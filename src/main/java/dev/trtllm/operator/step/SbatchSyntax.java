package dev.trtllm.operator.step;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.run.PlanStopped;
import dev.trtllm.operator.text.Printable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads sbatch's options in every spelling that sbatch takes, and refuses those that defeat
 * tracking.
 */
public final class SbatchSyntax {
  private static final Map<Character, String> SHORT =
      Stream.of(
              ("A account,a array,B extra-node-info,b begin,C constraint,c cpus-per-task,D chdir,d"
                   + " dependency,e error,F nodefile,G gpus,H hold,i input,J job-name,k no-kill,L"
                   + " licenses,M clusters,m distribution,N nodes,n ntasks,O overcommit,o output,p"
                   + " partition,Q quiet,q qos,S core-spec,s oversubscribe,t time,v verbose,W"
                   + " wait,w nodelist,x exclude,h help,V version")
                  .split(",", -1))
          .collect(Collectors.toMap(pair -> pair.charAt(0), pair -> pair.substring(2)));
  private static final String SHORT_SWITCHES = "HkOQsvWhV";

  /**
   * Those that we read or refuse, and those that share a prefix with them. Others pass as they are.
   */
  private static final Set<String> LONG =
      Stream.concat(
              SHORT.values().stream(),
              Stream.of(
                  "acctg-freq",
                  "cluster",
                  "cluster-constraint",
                  "comment",
                  "container",
                  "container-id",
                  "contiguous",
                  "cores-per-socket",
                  "cpu-freq",
                  "cpus-per-gpu",
                  "deadline",
                  "delay-boot",
                  "exclusive",
                  "export",
                  "export-file",
                  "extra",
                  "gpu-bind",
                  "gpu-freq",
                  "gpus-per-node",
                  "gpus-per-socket",
                  "gpus-per-task",
                  "gres",
                  "gres-flags",
                  "hint",
                  "mail-type",
                  "mail-user",
                  "mem",
                  "mem-bind",
                  "mem-per-cpu",
                  "mem-per-gpu",
                  "no-requeue",
                  "ntasks-per-core",
                  "ntasks-per-gpu",
                  "ntasks-per-node",
                  "ntasks-per-socket",
                  "open-mode",
                  "parsable",
                  "requeue",
                  "reservation",
                  "signal",
                  "tasks-per-node",
                  "test-only",
                  "time-min",
                  "usage",
                  "wait-all-nodes",
                  "wckey",
                  "wrap"))
          .collect(Collectors.toUnmodifiableSet());

  private static final Set<String> UNTRACKABLE =
      Set.of("wait", "test-only", "wrap", "help", "usage", "version");

  /** Only a script may have it, and whoever reads the script must see which cluster it names. */
  public static final String CLUSTERS = "clusters";

  /** Lists that sbatch or pyxis adds to each time that the option is given. */
  private static final Set<String> ADDED_UP =
      Set.of("mail-type", "container-mounts", "container-env");

  /** These only change what sbatch prints. */
  private static final Set<String> DROPPED = Set.of("quiet", "verbose", "parsable");

  private SbatchSyntax() {}

  /** The {@code #SBATCH} lines before a script's first command. */
  public static SbatchOptions ofScript(String script, String field) throws PlanStopped {
    List<String> words = new ArrayList<>();
    for (String line : script.split("\n", -1)) {
      if (line.startsWith("#SBATCH")) {
        words.addAll(split(line.substring("#SBATCH".length()), field));
      } else if (line.matches("(?s)#SLURM\\s+-+[A-Za-z].*")) {
        // The old spelling, which sbatch takes with a warning.
        words.addAll(split(line.substring("#SLURM".length()), field));
      } else if (!line.isBlank() && !line.stripLeading().startsWith("#")) {
        break;
      }
    }
    return read(words, field);
  }

  /** Options as on sbatch's command line. */
  public static SbatchOptions ofWords(List<String> words, String field) throws PlanStopped {
    SbatchOptions options = read(words, field);
    if (options.has(CLUSTERS)) {
      throw untrackable(CLUSTERS, field);
    }
    return options;
  }

  private static SbatchOptions read(List<String> words, String field) throws PlanStopped {
    Map<String, Optional<String>> options = new LinkedHashMap<>();
    Deque<String> rest = new ArrayDeque<>(words);
    while (!rest.isEmpty()) {
      String word = rest.remove();
      if (word.matches("(?i)hetjob|packjob|:")) {
        throw PlanStopped.invalid(
            field
                + ": hetjob is not supported, because the parts of a heterogeneous job cannot be"
                + " tracked as one. Use a run for each part.");
      }
      if (word.matches("(?s)--[^\\s=]+(=.*)?")) {
        String[] parts = word.substring(2).split("=", 2);
        boolean valueFollows =
            parts.length == 1
                && !rest.isEmpty()
                && !rest.element().matches("(?is)-\\D.*|hetjob|packjob");
        put(
            options,
            longName(parts[0]),
            Optional.ofNullable(
                parts.length == 2 ? parts[1] : valueFollows ? rest.remove() : null));
      } else if (word.matches("(?s)-[A-Za-z].*")) {
        readShort(word, rest, options, field);
      } else {
        throw PlanStopped.invalid(
            field
                + ": \""
                + Printable.lastWords(word, 80)
                + "\" is not an sbatch option. Write options as --name=value, with no spaces around"
                + " the =.");
      }
    }
    for (String name : options.keySet()) {
      if (UNTRACKABLE.contains(name)) {
        throw untrackable(name, field);
      }
      if (name.equals("hold")) {
        throw PlanStopped.invalid(
            field
                + ": --hold is how the operator submits every job, and would be undone. Set"
                + " spec.hold instead.");
      }
    }
    options.keySet().removeAll(DROPPED);
    return new SbatchOptions(options);
  }

  private static PlanStopped untrackable(String name, String field) {
    return PlanStopped.invalid(
        field + ": --" + name + " would keep the job from being tracked. Remove it.");
  }

  /** A repeated option moves to the end, where it wins over its opposite too. */
  private static void put(
      Map<String, Optional<String>> options, String name, Optional<String> value) {
    Optional<String> earlier = requireNonNullElse(options.remove(name), Optional.empty());
    if (!ADDED_UP.contains(name) || earlier.isEmpty() || value.isEmpty()) {
      options.put(name, value);
      return;
    }
    // NONE voids the mail types in its own list, and no others.
    String all =
        Stream.of(earlier.get(), value.get())
            .filter(list -> !name.equals("mail-type") || !list.matches("(?is)(.*,)?NONE(,.*)?"))
            .collect(Collectors.joining(","));
    options.put(name, all.isEmpty() ? value : Optional.of(all));
  }

  private static void readShort(
      String word, Deque<String> rest, Map<String, Optional<String>> options, String field)
      throws PlanStopped {
    for (int i = 1; i < word.length(); i++) {
      String name = SHORT.get(word.charAt(i));
      if (name == null) {
        throw PlanStopped.invalid(
            field + ": sbatch has no option -" + Printable.of(word.substring(i, i + 1)) + ".");
      }
      if (SHORT_SWITCHES.indexOf(word.charAt(i)) < 0) {
        String value = i + 1 < word.length() ? word.substring(i + 1) : rest.poll();
        if (value == null) {
          throw PlanStopped.invalid(field + ": -" + word.charAt(i) + " needs a value.");
        }
        put(options, name, Optional.of(value));
        return;
      }
      put(options, name, Optional.empty());
    }
  }

  /** sbatch takes any prefix that fits one option only. */
  private static String longName(String given) {
    List<String> candidates = LONG.stream().filter(name -> name.startsWith(given)).toList();
    String name = LONG.contains(given) || candidates.size() != 1 ? given : candidates.get(0);
    return switch (name) {
      case "tasks-per-node" -> "ntasks-per-node";
      case "cluster" -> CLUSTERS;
      default -> name;
    };
  }

  /** Quotes group, a backslash escapes even inside them, and a bare # starts a comment. */
  private static List<String> split(String line, String field) throws PlanStopped {
    List<String> words = new ArrayList<>();
    StringBuilder word = new StringBuilder();
    char quote = 0;
    for (int i = 0; i < line.length() && (quote != 0 || line.charAt(i) != '#'); i++) {
      char c = line.charAt(i);
      if (c == '\\' && i + 1 < line.length()) {
        word.append(line.charAt(++i));
      } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
        quote = quote != 0 ? 0 : c;
      } else if (quote == 0 && Character.isWhitespace(c)) {
        words.add(word.toString());
        word.setLength(0);
      } else {
        word.append(c);
      }
    }
    if (quote != 0) {
      throw PlanStopped.invalid(
          field + ": a quote is not closed in #SBATCH " + Printable.lastWords(line, 120));
    }
    words.add(word.toString());
    return words.stream().filter(text -> !text.isEmpty()).toList();
  }
}
