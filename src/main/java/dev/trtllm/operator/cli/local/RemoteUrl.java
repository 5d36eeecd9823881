package dev.trtllm.operator.cli.local;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Rewrites a remote's URL so that it holds no credentials, and means the same on the cluster. */
final class RemoteUrl {
  private static final Pattern SSH =
      Pattern.compile(
          "(?:ssh|git\\+ssh|ssh\\+git)://(?:([^/:]*)(?::[^/]*)?@)?(\\w[\\w.-]*)(?::(\\d+))?(/.*)");
  private static final Pattern SCP = Pattern.compile("(?:([^/:]*)@)?(\\w[\\w.-]*):(?!//|:)(.+)");

  private RemoteUrl() {}

  static String forCluster(String url, Git git) throws IOException, InterruptedException {
    Matcher ssh = SSH.matcher(url);
    if (ssh.matches()) {
      return Login.of(ssh.group(1), ssh.group(2), ssh.group(3), git).url(ssh.group(4));
    }
    Matcher scp = SCP.matcher(url);
    if (scp.matches()) {
      return Login.of(scp.group(1), scp.group(2), null, git).scpUrl(scp.group(3));
    }
    // The user name goes too, because that is where a token is often put.
    return url.contains("://")
        ? url.replaceFirst("://[^/]*@", "://")
        : "file://" + git.directory().resolve(url).normalize();
  }

  /** Where ssh really goes. The cluster knows none of the caller's aliases. */
  private record Login(String user, String host, String port) {
    static Login of(@Nullable String user, String host, @Nullable String port, Git git)
        throws IOException, InterruptedException {
      String configured = git.ask("config", "core.sshCommand").out().strip();
      String ssh =
          git.environment()
              .getOrDefault("GIT_SSH_COMMAND", configured.isEmpty() ? "ssh" : Git.text(configured));
      List<String> command = new ArrayList<>(List.of("sh", "-c", ssh + " \"$@\"", "ssh", "-G"));
      Optional.ofNullable(user).ifPresent(name -> command.addAll(List.of("-l", name)));
      Optional.ofNullable(port).ifPresent(number -> command.addAll(List.of("-p", number)));
      command.add(host);
      Map<String, String> settings =
          git.run(command, "", Duration.ofSeconds(10))
              .out()
              .lines()
              .map(line -> line.split(" ", 2))
              .filter(pair -> pair.length == 2)
              .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1], (first, later) -> first));
      return new Login(
          settings.getOrDefault("user", user == null ? "git" : user),
          settings.getOrDefault("hostname", host),
          settings.getOrDefault("port", port == null ? "22" : port));
    }

    String url(String path) {
      return "ssh://" + user + "@" + host + (port.equals("22") ? "" : ":" + port) + path;
    }

    /** That form has no place for a port. Servers that host repositories take either form. */
    String scpUrl(String path) {
      return port.equals("22")
          ? user + "@" + host + ":" + path
          : url(path.startsWith("/") ? path : "/" + path);
    }
  }
}
