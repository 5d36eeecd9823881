package dev.trtllm.operator.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** One test's own OpenSSH server in front of the sandbox's Slurm, with its own home directory. */
public final class LoginNode implements AutoCloseable {
  /** The operator remembers rejections by port, so no two tests get the same one. */
  private static final Set<Integer> PORTS = ConcurrentHashMap.newKeySet();

  /** What RFC 4226 lists for the seed that {@link #askingForCodes} uses. */
  public static final List<String> CODES =
      List.of("755224", "287082", "359152", "969429", "338314");

  private final Path root = Sandbox.SHARED.resolve("tests").resolve(Sandbox.unique("login"));
  private final List<String> settings = new ArrayList<>();
  private String address = "127.0.0.1";
  private int port = unusedPort();
  private String shell = "/bin/bash";
  private boolean closedForMaintenance;
  private boolean ownPam;
  private Process sshd;

  public LoginNode() {
    Path home = Path.of(Sandbox.variable("SANDBOX_HOME"));
    file(".zshenv", Sandbox.read(home.resolve(".zshenv")));
    file(".profile", Sandbox.read(home.resolve(".profile")) + "PATH=$HOME/bin:$PATH\n");
    authorize(Sandbox.read(Path.of(Sandbox.variable("SANDBOX_SSH_KEY") + ".pub")));
  }

  /** Lines of sshd_config, which win over the sandbox's. */
  public LoginNode with(String... lines) {
    settings.addAll(List.of(lines));
    return this;
  }

  /** Another node of the same site: the same port on another loopback address. */
  public LoginNode beside(LoginNode other, String loopbackAddress) {
    port = other.port;
    address = loopbackAddress;
    return this;
  }

  public LoginNode loginShell(String name) {
    shell = Program.output("bash", "-c", "type -P " + name);
    return this;
  }

  /** Gives this server an /etc/nologin of its own. */
  public LoginNode closedForMaintenance(String notice) {
    closedForMaintenance = true;
    return file("nologin", notice);
  }

  /**
   * Asks for a one-time code after the key, through PAM. Each of {@link #CODES} works once, in
   * order.
   */
  public LoginNode askingForCodes() {
    ownPam = true;
    file("oath", "HOTP %s - 3132333435363738393031323334353637383930\n".formatted(Sandbox.USER));
    file(
        "pam.d/sshd",
        """
        auth required %s usersfile=%s window=5
        account required pam_permit.so
        session required pam_permit.so
        """
            .formatted(Sandbox.variable("SANDBOX_PAM_OATH"), path("oath")));
    return with(
        "UsePAM yes",
        "KbdInteractiveAuthentication yes",
        "AuthenticationMethods publickey,keyboard-interactive");
  }

  /** Adds to a file in the home directory. */
  public LoginNode file(String name, String text) {
    Sandbox.write(path(name), Sandbox.read(path(name)) + text);
    return this;
  }

  public LoginNode authorize(String publicKey) {
    return file("authorized_keys", publicKey.strip() + "\n");
  }

  /** Puts a script ahead of a Slurm command on the PATH. In it, {@code real} runs the command. */
  public LoginNode wrap(String command, String script) {
    Path wrapper =
        Sandbox.write(
            path("bin/" + command),
            "#!/bin/bash\nreal() { %s \"$@\"; }\n%s\n"
                .formatted(Sandbox.DIRECTORY.resolve("bin").resolve(command), script));
    assertThat(wrapper.toFile().setExecutable(true)).isTrue();
    return this;
  }

  public Path path(String name) {
    return root.resolve(name);
  }

  /** A new key pair without a passphrase. The public half is beside it, with .pub. */
  public Path newKey(String name, String... options) {
    Program.output(
        Stream.concat(
                Stream.of(
                    "ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", path(name).toString()),
                Stream.of(options))
            .toArray(String[]::new));
    return path(name);
  }

  /** The certificate that the authority gives the key. */
  public static String certify(Path authority, Path key, String... options) {
    Program.output(
        Stream.of(
                List.of("ssh-keygen", "-q", "-s", authority.toString(), "-I", "test"),
                List.of(options),
                List.of(key + ".pub"))
            .flatMap(List::stream)
            .toArray(String[]::new));
    return Sandbox.read(Path.of(key + "-cert.pub"));
  }

  public static String publicHalf(Path key) {
    return Sandbox.read(Path.of(key + ".pub")).strip();
  }

  /** The sandbox's host key, which this server has unless it was given another. */
  public static String hostKey() {
    return Tenant.sandboxCredentials().get("known_hosts").strip().split(" ", 2)[1];
  }

  public String address() {
    return address;
  }

  public int port() {
    return port;
  }

  public String knownHostsName() {
    return "[" + address + "]:" + port;
  }

  public String knownHosts() {
    return knownHostsName() + " " + hostKey() + "\n";
  }

  /** The data of a Secret that gets in. */
  public Map<String, String> credentials() {
    return Map.of(
        "ssh-privatekey",
        Tenant.sandboxCredentials().get("ssh-privatekey"),
        "known_hosts",
        knownHosts());
  }

  /** The part of a SlurmCluster's spec that leads here. */
  public String spec(String secretName) {
    return "ssh: {host: %s, port: %d, secretName: %s}\n".formatted(address, port, secretName);
  }

  /** How many lines of sshd's log have this text. */
  public long logged(String text) {
    return Sandbox.read(path("sshd.log")).lines().filter(line -> line.contains(text)).count();
  }

  public LoginNode start() {
    long started = logged("Server listening");
    ProcessBuilder builder =
        new ProcessBuilder(command())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(path("sshd.log").toFile()));
    builder.environment().put("NSS_WRAPPER_PASSWD", accounts().toString());
    try {
      sshd = builder.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    Sandbox.eventually("sshd's start")
        .failFast(() -> assertThat(sshd.isAlive()).as(Sandbox.read(path("sshd.log"))).isTrue())
        .until(() -> logged("Server listening") > started);
    return this;
  }

  /** Ends the server and its sessions. It can be started again. */
  @Override
  public void close() {
    if (sshd != null && sshd.isAlive()) {
      List<ProcessHandle> sessions = sshd.descendants().toList();
      sshd.destroyForcibly().onExit().join();
      sessions.forEach(ProcessHandle::destroyForcibly);
    }
  }

  private List<String> command() {
    List<String> command = new ArrayList<>();
    if (closedForMaintenance) {
      String id = Sandbox.USER_ID;
      command.addAll(List.of("bwrap", "--unshare-user", "--uid", id, "--gid", id));
      command.addAll(List.of("--dev-bind", "/", "/", "--tmpfs", "/etc"));
      command.addAll(List.of("--ro-bind", path("nologin").toString(), "/etc/nologin"));
    }
    if (ownPam) {
      command.addAll(
          List.of("unshare", "--map-current-user", "--mount", "--keep-caps", "sh", "-c"));
      command.add(
          "mount -n --bind \"$0\" /etc/pam.d && exec setpriv --ambient-caps=-all --inh-caps=-all"
              + " \"$@\"");
      command.add(path("pam.d").toString());
    }
    command.addAll(
        List.of(Sandbox.variable("SANDBOX_SSHD"), "-D", "-e", "-f", configuration().toString()));
    return command;
  }

  private Path configuration() {
    boolean ownHostKey = settings.stream().anyMatch(line -> line.startsWith("HostKey "));
    Stream<String> own =
        Stream.of(
            "Port " + port,
            "ListenAddress " + address,
            "AuthorizedKeysFile " + path("authorized_keys"));
    // With no Subsystem line, no test's server has SFTP.
    Stream<String> inherited =
        Sandbox.read(Path.of(Sandbox.variable("SANDBOX_SSHD_CONFIG")))
            .lines()
            .filter(line -> !line.matches("(Port|ListenAddress|Subsystem) .*"))
            .filter(line -> !(ownHostKey && line.startsWith("HostKey ")));
    return Sandbox.write(
        path("sshd_config"),
        Stream.of(own, settings.stream(), inherited)
            .flatMap(lines -> lines)
            .collect(joining("\n", "", "\n")));
  }

  private Path accounts() {
    String[] lines = Sandbox.read(Sandbox.DIRECTORY.resolve("etc/passwd")).split("\n", 2);
    String[] user = lines[0].split(":", -1);
    user[5] = root.toString();
    user[6] = shell;
    return Sandbox.write(path("passwd"), String.join(":", user) + "\n" + lines[1]);
  }

  /** Below the range that outgoing connections use, so that it stays free until sshd binds it. */
  private static int unusedPort() {
    while (true) {
      int port = ThreadLocalRandom.current().nextInt(10_000, 20_000);
      try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        if (PORTS.add(probe.getLocalPort())) {
          return port;
        }
      } catch (IOException taken) {
        PORTS.add(port);
      }
    }
  }
}
