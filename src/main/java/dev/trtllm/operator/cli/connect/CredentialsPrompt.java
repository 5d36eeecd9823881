package dev.trtllm.operator.cli.connect;

import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Manifests;
import dev.trtllm.operator.cli.core.OpenSsh;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.Terminal;
import dev.trtllm.operator.ssh.Credentials;
import dev.trtllm.operator.ssh.Login;
import java.io.Console;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the key and the host key for one hop, and has the caller agree to storing them. */
record CredentialsPrompt(
    Terminal terminal, boolean yes, List<String> pins, @Nullable Path passphraseFile) {

  /** {@code file} is the private key, or null to log in without one. */
  Login confirm(SshHost host, @Nullable Path file, @Nullable Login jump, String secret)
      throws IOException, InterruptedException {
    Optional<Path> certificate =
        Stream.concat(host.certificates().stream(), Stream.of(Path.of(file + "-cert.pub")))
            .filter(path -> file != null && Files.isRegularFile(path))
            .findFirst();
    String key = file == null ? "" : Manifests.read(file);
    if (file != null && key.isEmpty()) {
      throw Problem.usage(file + " is empty. Name your private key with --identity.");
    }
    String passphrase = file != null && isEncrypted(file) ? passphrase(file) : null;
    Function<String, Login> trusting =
        knownHosts ->
            new Login(
                host.host(),
                host.port(),
                host.user(),
                new Credentials(
                    file == null ? "this login" : file.toString(),
                    key,
                    certificate.map(Manifests::read).orElse(null),
                    passphrase,
                    knownHosts),
                host.aliasToStore());

    Login stranger = trusting.apply("");
    HostKeys known = HostKeys.known(host, stranger.knownHostsName());
    HostKeys offered =
        known.lines().isEmpty() ? HostKeys.presented(stranger, jump, terminal) : known;
    HostKeys hostKeys = offered.pinnedTo(pins);
    if (hostKeys.fingerprints().isEmpty()) {
      throw new Problem(
          Exit.DENIED,
          offered.fingerprints().isEmpty()
              ? "Your known_hosts revokes the key of "
                  + host.host()
                  + ". Ask the site for its new one."
              : "%s has the key %s, which no --fingerprint matches. Ask the site before you trust it."
                  .formatted(host.host(), String.join(", ", offered.fingerprints())));
    }

    terminal.tell("Login        " + stranger + (jump == null ? "" : " through " + jump));
    hostKeys.fingerprints().forEach(fingerprint -> terminal.tell("Host key     " + fingerprint));
    terminal.tell("             " + hostKeys.origin());
    if (file == null) {
      terminal.tell("Private key  none: the site will ask for a password, which is not stored");
    } else {
      describe(file, passphrase != null);
    }
    certificate.ifPresent(path -> terminal.tell("Certificate  " + path));
    terminal.tell("Stored in    " + secret);
    if (file != null) {
      terminal.tell("Whoever can read that Secret can log in wherever this key does.");
    }
    if (!yes && !terminal.canAsk()) {
      throw Problem.usage("There is no terminal to ask on. If the above is right, pass --yes.");
    }
    if (!yes
        && !terminal.confirms(
            file == null ? "Trust this host?" : "Trust this host and store this key?")) {
      throw new Problem(Exit.FAILED, "Nothing was stored. To use another key, pass --identity.");
    }
    return trusting.apply(hostKeys.text());
  }

  private void describe(Path file, boolean encrypted) throws IOException, InterruptedException {
    terminal.tell("Private key  " + file + (encrypted ? ", with its passphrase" : ""));
    OpenSsh.ask(List.of("ssh-keygen", "-l", "-f", file.toString()))
        .out()
        .lines()
        .map(line -> line.split(" ", 3))
        .filter(words -> words.length > 1)
        .findFirst()
        .ifPresent(words -> terminal.tell("             " + words[1]));
  }

  /** The chosen key, or else the first that ssh would use. {@code flag} does without one. */
  static Path keyFor(SshHost host, @Nullable Path chosen, String flag) {
    if (chosen != null) {
      return chosen;
    }
    // A configuration may name the public half, for an agent.
    return host.identities().stream()
        .map(file -> Path.of(file.toString().replaceFirst("\\.pub\\z", "")))
        .filter(Files::isRegularFile)
        .findFirst()
        .orElseThrow(
            () ->
                Problem.usage(
                    "Found no private key file for %s, and the operator cannot use an agent. Name one with --identity, or pass %s if the host takes a password instead."
                        .formatted(host.host(), flag)));
  }

  private static boolean isEncrypted(Path file) throws IOException, InterruptedException {
    return OpenSsh.ask(List.of("ssh-keygen", "-y", "-P", "", "-f", file.toString()))
        .err()
        .contains("incorrect passphrase");
  }

  private String passphrase(Path key) {
    if (passphraseFile != null) {
      return Manifests.read(passphraseFile);
    }
    Console console = terminal.canAsk() ? System.console() : null;
    char[] typed = console == null ? null : console.readPassword("Passphrase for %s: ", key);
    if (typed == null) {
      throw Problem.usage(
          key + " is encrypted, and there is no terminal to ask on. Pass --passphrase-file.");
    }
    return new String(typed);
  }
}
