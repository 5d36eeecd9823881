package dev.trtllm.operator.step;

import static dev.trtllm.operator.api.FailureReason.COMMAND_NOT_FOUND;
import static dev.trtllm.operator.api.FailureReason.ENVIRONMENT_NOT_ACTIVATED;
import static dev.trtllm.operator.api.FailureReason.MODULE_NOT_FOUND;
import static dev.trtllm.operator.api.FailureReason.NETWORK_UNAVAILABLE;
import static dev.trtllm.operator.api.FailureReason.NON_ZERO_EXIT;
import static dev.trtllm.operator.api.FailureReason.OUT_OF_MEMORY;
import static dev.trtllm.operator.api.FailureReason.PARENT_TASKS_FAILED;
import static dev.trtllm.operator.step.CommonRules.hinted;
import static dev.trtllm.operator.step.CommonRules.rule;
import static dev.trtllm.operator.step.Rule.Role.EFFECT;
import static dev.trtllm.operator.step.Rule.Role.SETUP;
import static dev.trtllm.operator.step.Rule.Role.VERDICT;

import java.util.List;

/** The table of diagnosis for a user's own program. A narrow rule comes before a wide one. */
public final class ProgramRules {
  private static final String REFUSED =
      "The program was refused memory. If the size that it asked for is reasonable, raise"
          + " %s.memory, and check `ulimit -v` in the job.";
  private static final String KILLED = "SIGKILL nearly always means that memory ran out. ";

  /** Ranks that cannot reach each other use the same words, so these need a sign of a download. */
  private static final List<Rule> DOWNLOADS =
      List.of(
          hinted(
                  NON_ZERO_EXIT,
                  "The server answered with an error. For 401, 403 or 404, check the address and"
                      + " any token. For 429 or 5xx, read the server's log or run the job later.",
                  "Client Error",
                  "Server Error")
              .shaped("\\b[45]\\d\\d (?:Client|Server) Error"),
          hinted(
              NETWORK_UNAVAILABLE,
              "The proxy could not be used. Check HTTPS_PROXY and NO_PROXY in env, or download the"
                  + " files beforehand to shared storage.",
              "Cannot connect to proxy",
              "Unable to connect to proxy",
              "Could not resolve proxy",
              "proxyconnect tcp",
              "CONNECT tunnel failed",
              "from proxy after CONNECT",
              "Tunnel connection failed"),
          hinted(
                  NETWORK_UNAVAILABLE,
                  "The node could not reach that server. Check the address. If the compute nodes"
                      + " have no internet, download the files beforehand to shared storage, or set"
                      + " HTTPS_PROXY or a mirror in env.",
                  "couldn't connect to",
                  "couldn't reach",
                  "Could not resolve",
                  "unable to resolve host",
                  "Failed to resolve",
                  "Failed to connect",
                  "Failed to establish a new connection",
                  "name resolution",
                  "Name or service not known",
                  "Network is unreachable",
                  "No route to host",
                  "timed out",
                  "ConnectTimeout",
                  "Connection refused",
                  "Cannot connect to host",
                  "dial tcp",
                  "dns error",
                  "tcp connect error",
                  "ENOTFOUND",
                  "EAI_AGAIN",
                  "ETIMEDOUT",
                  "CONNECTION FAILED")
              .shaped(
                  "https://|HTTPSConnection|urlopen error|port 443|:443\\b|dns error|Caused by:"
                      + " tcp|npm |resolve host|curl: |on the Hub|http(?:x|core)")
              .unless(
                  "localhost|127\\.0\\.0\\.1|0\\.0\\.0\\.0|c10d|NCCL|Read timed out|read"
                      + " operation|ReadTimeout"));

  private static final List<Rule> ENVIRONMENT =
      List.of(
          rule(
                  ENVIRONMENT_NOT_ACTIVATED,
                  "shell has not been properly configured",
                  "init' before",
                  "Run 'mamba init'",
                  "Shell not initialized",
                  "is running as a subprocess and can't modify the parent shell",
                  "invalid choice: 'activate'",
                  ": activate: No such file",
                  "conda: command not found",
                  "conda: not found",
                  "mamba: command not found",
                  "mamba: not found")
              .anyCase()
              .as(SETUP),
          hinted(
                  ENVIRONMENT_NOT_ACTIVATED,
                  "The environment is not where the script looks for it. Give its full path, on"
                      + " storage that the compute nodes can see.",
                  "activate: No such file",
                  "conda.sh: No such file",
                  "Could not find conda environment",
                  "Not a conda environment",
                  "Cannot activate, prefix does not exist")
              .as(SETUP),
          hinted(
                  ENVIRONMENT_NOT_ACTIVATED,
                  "sh has no `source`. Start the script with #!/bin/bash.",
                  ": source: not found")
              .as(SETUP),
          hinted(
                  COMMAND_NOT_FOUND,
                  "`module` is defined by the login profile. Start the script with #!/bin/bash -l,"
                      + " or source the site's modules.sh or lmod.sh first.",
                  " module: command not found",
                  " module: not found",
                  " ml: command not found",
                  " ml: not found")
              .as(SETUP),
          hinted(
                  COMMAND_NOT_FOUND,
                  "The module system is not installed where the job runs, so no module was loaded."
                      + " Tell the site, or in a container, use the image's own programs.",
                  "libexec/lmod: No such file",
                  "modulecmd: No such file",
                  "modulecmd.tcl: No such file")
              .as(SETUP),
          hinted(
                  MODULE_NOT_FOUND,
                  "Check the module's name, what it needs and what it conflicts with, with `module"
                      + " spider` or `module avail`.",
                  "Lmod has detected the following error",
                  "The following module(s) are unknown",
                  "cannot be loaded as requested",
                  "Unable to locate a modulefile",
                  "cannot be loaded due to missing prereq")
              .as(SETUP),
          rule(
              MODULE_NOT_FOUND,
              "ModuleNotFoundError",
              "No module named",
              "there is no package called"),
          hinted(
              COMMAND_NOT_FOUND,
              "A file that the script runs has Windows line ends. Convert it with dos2unix.",
              "\\r': command not found",
              "^M: bad interpreter",
              "\\r': No such file"),
          hinted(
              COMMAND_NOT_FOUND,
              "The interpreter in that file's #! line cannot be run on the node. If an environment"
                  + " was moved or made elsewhere, create it again.",
              "bad interpreter",
              "required file not found"),
          rule(
              COMMAND_NOT_FOUND,
              "command not found",
              "Command not found",
              "execvp error on file",
              "unable to find the specified executable"),
          rule(COMMAND_NOT_FOUND, ": not found", "execve():", "env: ")
              .shaped("(?:\\d|exec): \\S++ not found|(?:execve\\(\\)|\\benv): .*No such file"));

  private static final List<Rule> MEMORY =
      List.of(
          rule(OUT_OF_MEMORY, "Killed signal terminated program", "running low on memory"),
          Rule.of(
                  OUT_OF_MEMORY,
                  REFUSED,
                  "MemoryError",
                  "std::bad_alloc",
                  "can't allocate memory",
                  "cannot allocate vector of size",
                  "Allocator: not enough memory",
                  "memory allocation of ")
              .unless(
                  "java\\.lang|allocation of (?!\\d++ bytes failed)|static TLS|unable to"
                      + " mmap|NCCL|UCX|[Ss]hared[ _]?[Mm]emory"),
          // Drivers give this error for limits of their own too, which more memory does not raise.
          Rule.of(OUT_OF_MEMORY, REFUSED, "Cannot allocate memory")
              .shaped("Errno 12]|os error 12\\b|fork|[mc]alloc|Allocator")
              .unless("NCCL|UCX|[Ss]hared[ _]?[Mm]emory"),
          hinted(
                  OUT_OF_MEMORY,
                  KILLED + "Pass --no-cache-dir to pip, or raise %s.memory.",
                  "Killed")
              .shaped("\\d Killed\\s.*\\bpip3? install")
              .as(EFFECT),
          Rule.of(OUT_OF_MEMORY, KILLED + "Raise %s.memory.", "Killed", "SIGKILL", "-9", "signal 9")
              .shaped(
                  "^Killed\\s*+$|\\d:? Killed(?:\\s|$)|killed by signal: Killed|exitcode ?:"
                      + " -9\\b|return code = -9\\b|(?:died with <Signals\\.|terminated with signal"
                      + " )SIGKILL|(?:on|by|with) signal:? 9\\b|\\(signal 9\\)|SIGNAL: 9\\b")
              .as(EFFECT));

  private ProgramRules() {}

  /** The whole table. {@code pulls} is whether the job fetches its own image. */
  public static List<Rule> of(boolean pulls) {
    return CommonRules.concat(
        List.of(
            rule(PARENT_TASKS_FAILED, "trtllm-operator: the task that this one follows")
                .as(VERDICT)),
        CommonRules.KILLED,
        CertificateRules.ALL,
        CommonRules.starting(pulls),
        RankRules.LOCKED_MEMORY,
        GpuRules.ALL,
        LibraryRules.ALL,
        RankRules.MPI,
        DOWNLOADS,
        ENVIRONMENT,
        MEMORY,
        RankRules.RENDEZVOUS);
  }
}
