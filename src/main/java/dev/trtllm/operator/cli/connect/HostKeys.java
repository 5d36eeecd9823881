package dev.trtllm.operator.cli.connect;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.trtllm.operator.cli.core.Logins;
import dev.trtllm.operator.cli.core.OpenSsh;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.ssh.Connection;
import dev.trtllm.operator.ssh.Login;
import dev.trtllm.operator.ssh.LoginException;
import dev.trtllm.operator.ssh.Route;
import dev.trtllm.operator.text.Sha256;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The keys that one host is trusted with, as lines for a Secret's known_hosts.
 *
 * @param origin why they are trusted, for the person who confirms them
 */
record HostKeys(List<String> lines, String origin) {
  private static final Pattern ENTRY =
      Pattern.compile("(@\\S+\\s+)?[^#\\s]\\S*\\s+(\\S+)\\s+([A-Za-z0-9+/=]+).*");

  /** Only this host's lines leave the caller's files: the rest say where else they log in. */
  static HostKeys known(SshHost host, String name) throws IOException, InterruptedException {
    List<String> lines = new ArrayList<>();
    List<String> files = new ArrayList<>();
    for (Path file : host.knownHostsFiles()) {
      if (Files.isRegularFile(file)) {
        List<String> found =
            entries(
                OpenSsh.ask(
                        List.of(
                            "ssh-keygen",
                            "-F",
                            host.hostKeyAlias().orElse(name),
                            "-f",
                            file.toString()))
                    .out(),
                name);
        if (lines.addAll(found)) {
          files.add(file.toString());
        }
      }
    }
    return new HostKeys(lines, "known from " + String.join(" and ", files));
  }

  static List<String> entries(String knownHosts, String name) {
    return knownHosts
        .lines()
        .map(ENTRY::matcher)
        .filter(Matcher::matches)
        .map(
            entry ->
                requireNonNullElse(entry.group(1), "")
                    + name
                    + " "
                    + entry.group(2)
                    + " "
                    + entry.group(3))
        .toList();
  }

  /** The host shows its key before any login is tried, so the account's key is not offered yet. */
  static HostKeys presented(Login login, @Nullable Login jump, Terminal terminal) {
    try (Connection unexpected = Logins.open(new Route(List.of(login), jump), "", terminal)) {
      throw new IllegalStateException(login + " was trusted without a known key");
    } catch (LoginException e) {
      String key = e.hostKey();
      if (key == null) {
        throw Problem.of(e);
      }
      return new HostKeys(
          List.of(login.knownHostsName() + " " + key),
          "new to you: compare it with the one that your site publishes");
    }
  }

  List<String> fingerprints() {
    return lines.stream()
        .filter(line -> !line.startsWith("@revoked"))
        .map(HostKeys::fingerprint)
        .distinct()
        .toList();
  }

  /** With a pin, no other key stays trusted. */
  HostKeys pinnedTo(List<String> pins) {
    return pins.isEmpty()
        ? this
        : new HostKeys(
            lines.stream()
                .filter(line -> line.startsWith("@revoked") || pins.contains(fingerprint(line)))
                .toList(),
            "as given with --fingerprint");
  }

  String text() {
    return lines.stream().map(line -> line + "\n").collect(joining());
  }

  private static String fingerprint(String line) {
    return "SHA256:"
        + Base64.getEncoder()
            .withoutPadding()
            .encodeToString(
                Sha256.of(Base64.getDecoder().decode(line.substring(line.lastIndexOf(' ') + 1))));
  }
}
