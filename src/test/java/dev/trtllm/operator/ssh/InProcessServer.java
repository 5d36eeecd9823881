package dev.trtllm.operator.ssh;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.PublicKeyEntry;
import org.apache.sshd.common.keyprovider.KeyPairProvider;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.command.AbstractCommandSupport;

/** Apache MINA's SSH server, handing each command to a local shell as sshd does. It has no SFTP. */
public final class InProcessServer implements AutoCloseable {
  private static final KeyPair HOST = generate("EC", 256);
  private static final KeyPair USER = generate("RSA", 2048);

  public final SshServer server = SshServer.setUpDefaultServer();

  /** What the account's own shell was given. */
  final List<String> commands = new CopyOnWriteArrayList<>();

  private final List<Process> shells = new CopyOnWriteArrayList<>();
  private final Path home;

  public InProcessServer(Path home) throws IOException {
    this.home = home;
    server.setHost("127.0.0.1");
    server.setKeyPairProvider(KeyPairProvider.wrap(HOST));
    server.setPublickeyAuthenticator(
        (user, key, session) -> KeyUtils.compareKeys(key, USER.getPublic()));
    server.setCommandFactory((channel, command) -> new ShellCommand(command));
    server.start();
  }

  public void profile(String text) throws IOException {
    Files.writeString(home.resolve(".bash_profile"), text);
  }

  public Login login() {
    String pem =
        "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
            .formatted(
                "PRIVATE KEY",
                Base64.getMimeEncoder().encodeToString(USER.getPrivate().getEncoded()));
    String known =
        "[127.0.0.1]:" + server.getPort() + " " + PublicKeyEntry.toString(HOST.getPublic());
    return new Login(
        "127.0.0.1",
        server.getPort(),
        "alice",
        new Credentials("Secret ssh", pem, null, null, known));
  }

  @Override
  public void close() throws IOException {
    for (Process shell : shells) {
      List<ProcessHandle> children = shell.descendants().toList();
      shell.destroyForcibly();
      children.forEach(ProcessHandle::destroyForcibly);
    }
    server.stop(true);
  }

  private static KeyPair generate(String algorithm, int bits) {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
      generator.initialize(bits);
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private final class ShellCommand extends AbstractCommandSupport {
    ShellCommand(String command) {
      super(command, null);
    }

    @Override
    public void run() {
      commands.add(getCommand());
      ProcessBuilder builder = new ProcessBuilder("/bin/sh", "-c", getCommand());
      builder.environment().put("HOME", home.toString());
      try {
        Process shell = builder.directory(home.toFile()).start();
        shells.add(shell);
        inBackground(getInputStream(), shell.getOutputStream());
        Thread errors = inBackground(shell.getErrorStream(), getErrorStream());
        copy(shell.getInputStream(), getOutputStream());
        errors.join();
        onExit(shell.waitFor());
      } catch (IOException | InterruptedException e) {
        onExit(255);
      }
    }
  }

  private static Thread inBackground(InputStream from, OutputStream to) {
    Thread thread = new Thread(() -> copy(from, to));
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  private static void copy(InputStream from, OutputStream to) {
    byte[] buffer = new byte[32 << 10];
    try {
      for (int count = from.read(buffer); count > 0; count = from.read(buffer)) {
        to.write(buffer, 0, count);
        to.flush();
      }
    } catch (IOException closed) {
      // The other end has gone, which is how a session ends.
    }
  }
}
