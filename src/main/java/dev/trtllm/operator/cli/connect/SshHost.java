package dev.trtllm.operator.cli.connect;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.api.schema.FieldFormat;
import dev.trtllm.operator.attempt.LogName;
import dev.trtllm.operator.cli.core.OpenSsh;
import dev.trtllm.operator.cli.core.Problem;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What {@code ssh -G} makes of a destination. */
record SshHost(Map<String, List<String>> settings, String home) {
  private static final Pattern DESTINATION =
      Pattern.compile(
          "(?:ssh://)?(?:(\\w[\\w.@-]*)@)?(?:\\[([\\w:.]+)]|(\\w[\\w.-]*))(?::(\\d{1,5}))?");

  static SshHost resolve(String destination, List<String> ssh, String home)
      throws IOException, InterruptedException {
    Matcher parts = DESTINATION.matcher(destination);
    if (!parts.matches()) {
      throw Problem.usage(
          "'%s' is not a login. Write [USER@]HOST[:PORT], or an alias from ~/.ssh/config."
              .formatted(destination));
    }
    List<String> command = new ArrayList<>(ssh);
    Optional.ofNullable(parts.group(1)).ifPresent(user -> command.addAll(List.of("-l", user)));
    Optional.ofNullable(parts.group(4)).ifPresent(port -> command.addAll(List.of("-p", port)));
    command.addAll(List.of("-G", "--", requireNonNullElse(parts.group(2), parts.group(3))));
    OpenSsh.Answer answer = OpenSsh.ask(command);
    if (answer.status() != 0) {
      throw Problem.usage("ssh does not accept " + destination + ": " + answer.err());
    }
    return parse(answer.out(), home);
  }

  static SshHost parse(String output, String home) {
    return new SshHost(
        output
            .lines()
            .map(line -> line.split(" ", 2))
            .filter(pair -> pair.length == 2)
            .collect(
                Collectors.groupingBy(
                    pair -> pair[0], Collectors.mapping(pair -> pair[1], Collectors.toList()))),
        home);
  }

  String host() {
    return setting("hostname").orElseThrow();
  }

  int port() {
    return Integer.parseInt(setting("port").orElseThrow());
  }

  String user() {
    return setting("user").orElseThrow();
  }

  /** The one gateway, if there is any. */
  Optional<String> jump() {
    if (setting("proxycommand").isPresent()) {
      throw Problem.usage(
          "Your SSH configuration reaches %s with a ProxyCommand, which the operator cannot run. Name the gateway with --jump, or pass --jump none."
              .formatted(host()));
    }
    Optional<String> jump = setting("proxyjump");
    if (jump.filter(hops -> hops.contains(",")).isPresent()) {
      throw Problem.usage(
          "The way to %s has several jump hosts (%s), and the operator can use one. Name it with --jump."
              .formatted(host(), jump.get()));
    }
    return jump;
  }

  List<Path> identities() {
    return paths("identityfile");
  }

  List<Path> certificates() {
    return paths("certificatefile");
  }

  List<Path> knownHostsFiles() {
    return Stream.of("userknownhostsfile", "globalknownhostsfile")
        .flatMap(name -> setting(name).stream())
        .flatMap(files -> Stream.of(files.split(" ", -1)))
        .map(this::expand)
        .toList();
  }

  Optional<String> hostKeyAlias() {
    return setting("hostkeyalias");
  }

  /** The alias, if a SlurmCluster can have it. Otherwise the key is stored under the address. */
  @Nullable String aliasToStore() {
    return hostKeyAlias().filter(alias -> FieldFormat.HOST.objection(alias).isEmpty()).orElse(null);
  }

  private Optional<String> setting(String name) {
    return settings.getOrDefault(name, List.of()).stream()
        .filter(value -> !value.equals("none"))
        .findFirst();
  }

  private List<Path> paths(String name) {
    return settings.getOrDefault(name, List.of()).stream().map(this::expand).toList();
  }

  /** {@code ssh -G} leaves the tilde and tokens in the names of key files. */
  private Path expand(String name) {
    Map<Character, String> tokens = new HashMap<>(Map.of('d', home, 'h', host(), 'r', user()));
    tokens.putAll(
        Map.of('p', Integer.toString(port()), 'u', System.getProperty("user.name"), '%', "%"));
    return Path.of(LogName.fill(name.replaceFirst("\\A~/", "%d/"), tokens));
  }
}
