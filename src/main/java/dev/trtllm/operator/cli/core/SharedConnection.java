package dev.trtllm.operator.cli.core;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.SlurmClusterSpec;
import dev.trtllm.operator.ssh.LoginException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A connection that the caller's own ssh keeps open, as with ControlPersist.
 *
 * @param ssh the start of a command line that uses it
 * @param name the destination under which ssh finds it
 * @param direct whether it goes to the very address that the operator connects to
 */
public record SharedConnection(List<String> ssh, String name, String user, boolean direct) {
  private static final Pattern DIRECTIVE =
      Pattern.compile("(?i)\\s*(host|include)[\\s=]+([^#]*).*");
  private static final int MAX_ALIASES = 200;
  private static final int MAX_INCLUDE_DEPTH = 3;

  /** One to this cluster, as {@code user} if that is given. Nothing is dialled. */
  public static Optional<SharedConnection> find(
      SlurmClusterSpec.Ssh site, @Nullable String user, SshConfigFlag config, Terminal terminal)
      throws InterruptedException {
    List<String> hosts =
        Stream.concat(Stream.of(site.host()), site.fallbackHosts().stream()).toList();
    List<Map.Entry<String, List<String>>> candidates = new ArrayList<>();
    String port = Integer.toString(site.portOrDefault());
    hosts.forEach(
        host ->
            candidates.add(
                Map.entry(host, List.of("-p", port, "-l", requireNonNullElse(user, site.user())))));
    // ControlPath is usually set under an alias, which the host's own name does not match.
    Path directory = Path.of(terminal.variable("HOME"), ".ssh");
    Stream.concat(
            Stream.ofNullable(site.hostKeyAlias()),
            aliases(requireNonNullElse(config.file, directory.resolve("config")), directory, 0)
                .stream())
        .distinct()
        .limit(MAX_ALIASES)
        .forEach(
            alias ->
                candidates.add(Map.entry(alias, user == null ? List.of() : List.of("-l", user))));
    for (var candidate : candidates) {
      List<String> ssh = config.ssh();
      ssh.addAll(candidate.getValue());
      String name = candidate.getKey();
      if (ask(ssh, "-O", "check", "--", name).isEmpty()) {
        continue;
      }
      String settings = ask(ssh, "-G", "--", name).orElse("");
      String host = setting(settings, "hostname");
      boolean direct =
          hosts.stream().anyMatch(host::equalsIgnoreCase) && setting(settings, "port").equals(port);
      if (direct || host.equalsIgnoreCase(site.hostKeyAlias())) {
        ssh.addAll(List.of("-o", "ControlMaster=no", "-o", "BatchMode=yes"));
        return Optional.of(
            new SharedConnection(List.copyOf(ssh), name, setting(settings, "user"), direct));
      }
    }
    return Optional.empty();
  }

  public Logins.Line open(String setup) throws LoginException, InterruptedException {
    return OpenSshLogin.open(this, setup);
  }

  /** Empty if ssh fails, or is not installed. */
  private static Optional<String> ask(List<String> ssh, String... words)
      throws InterruptedException {
    try {
      OpenSsh.Answer answer = OpenSsh.ask(Stream.concat(ssh.stream(), Stream.of(words)).toList());
      return answer.status() == 0 ? Optional.of(answer.out()) : Optional.empty();
    } catch (IOException | Problem e) {
      return Optional.empty();
    }
  }

  private static String setting(String settings, String name) {
    return settings
        .lines()
        .filter(line -> line.startsWith(name + " "))
        .map(line -> line.substring(name.length() + 1))
        .findFirst()
        .orElse("");
  }

  /** The names in a configuration's Host lines. ssh has no way to list them. */
  static List<String> aliases(Path file, Path directory, int depth) {
    List<String> names = new ArrayList<>();
    try {
      for (String line : Files.readAllLines(file, StandardCharsets.ISO_8859_1)) {
        Matcher directive = DIRECTIVE.matcher(line);
        if (!directive.matches()) {
          continue;
        }
        for (String word : directive.group(2).replace("\"", "").strip().split("\\s+", -1)) {
          if (directive.group(1).equalsIgnoreCase("host")) {
            if (word.matches("\\w[\\w.@-]*")) {
              names.add(word);
            }
          } else if (depth < MAX_INCLUDE_DEPTH) {
            for (Path included : matching(directory.resolve(word.replaceFirst("\\A~/", "../")))) {
              names.addAll(aliases(included, directory, depth + 1));
            }
          }
        }
      }
    } catch (IOException unreadable) {
      // ssh passes over a missing file too.
    }
    return names;
  }

  private static List<Path> matching(Path pattern) {
    List<Path> files = new ArrayList<>();
    try (DirectoryStream<Path> found =
        Files.newDirectoryStream(
            requireNonNullElse(pattern.getParent(), pattern),
            String.valueOf(pattern.getFileName()))) {
      found.forEach(files::add);
    } catch (IOException | IllegalArgumentException none) {
      return List.of();
    }
    return files;
  }
}
