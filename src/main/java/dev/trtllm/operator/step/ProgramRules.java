package dev.trtllm.operator.step;

import static dev.trtllm.operator.api.FailureReason.COMMAND_NOT_FOUND;
import static dev.trtllm.operator.api.FailureReason.ENVIRONMENT_NOT_ACTIVATED;
import static dev.trtllm.operator.api.FailureReason.LIBRARY_NOT_FOUND;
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
  private static final String KILLED = "SIGKILL nearly always means that memory ran out. ";

  private static final List<Rule> LIBRARIES =
      List.of(
          hinted(
                  LIBRARY_NOT_FOUND,
                  "That library comes with the GPU's driver. Ask for a GPU with %s.gpusPerNode. A"
                      + " container that the script starts needs --nv or --gpus, and"
                      + " LD_LIBRARY_PATH must keep the driver's directory.",
                  "libcuda.so",
                  "libnvidia-ml.so")
              .shaped("lib(?:cuda|nvidia-ml)\\.so[.\\d]*+: cannot open shared"),
          hinted(
                  LIBRARY_NOT_FOUND,
                  "The program was built for a newer glibc than the node has. Run it in a"
                      + " container, or build it on this cluster.",
                  "GLIBC_")
              .shaped("version .GLIBC_[\\d.]++. not found"),
          hinted(
                  LIBRARY_NOT_FOUND,
                  "An older copy of the library was found first. Load the module that the program"
                      + " was built with, or put the newer copy's directory first in"
                      + " LD_LIBRARY_PATH.",
                  "not found")
              .shaped("\\.so[.\\d]*+: version .\\S++ not found"),
          hinted(
              LIBRARY_NOT_FOUND,
              "The library that was loaded is another version than the one that this code was built"
                  + " against. Load the same modules as for its build and check LD_LIBRARY_PATH, or"
                  + " build it again in this environment.",
              "symbol lookup error",
              "relocation error",
              ": undefined symbol: "),
          hinted(
                  LIBRARY_NOT_FOUND,
                  "This Python cannot load OpenSSL, which no certificate or proxy fixes. Load the"
                      + " modules that it was built with, or use another Python.",
                  "SSL module is not available",
                  "OpenSSL appears to be unavailable")
              .as(Rule.Role.CAUSE),
          rule(
                  LIBRARY_NOT_FOUND,
                  "cannot open shared object file",
                  "error while loading shared libraries",
                  "Error loading shared library",
                  "cannot load MPI library")
              .unless("failed to map segment|Permission denied|Too many open|Cannot allocate"),
          rule(
                  LIBRARY_NOT_FOUND,
                  "not found",
                  "could not load",
                  "unable to load",
                  "cannot load",
                  "failed to load",
                  "could not find",
                  "cannot find")
              .anyCase()
              .shaped("\\blib[\\w+-]++\\.so")
              .unless("undefined symbol|=> not found|NCCL|plugin"));

  /** Ranks that cannot reach each other use the same words, so these need a sign of a download. */
  private static final List<Rule> DOWNLOADS =
      List.of(
          hinted(
                  NON_ZERO_EXIT,
                  "The server answered with an error. Check the address, and the token if it needs"
                      + " one.",
                  "Client Error",
                  "Server Error")
              .shaped("\\b[45]\\d\\d (?:Client|Server) Error"),
          hinted(
                  NETWORK_UNAVAILABLE,
                  "The node could not reach that server. If the compute nodes have no internet,"
                      + " download the files beforehand to shared storage, or set HTTPS_PROXY or a"
                      + " mirror in env.",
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
                  "Cannot connect to proxy",
                  "Unable to connect to proxy",
                  "CONNECTION FAILED")
              .shaped(
                  "https://|HTTPSConnection|urlopen error|port 443|resolve host|curl: |on the"
                      + " Hub|http(?:x|core)")
              .unless("localhost|127\\.0\\.0\\.1|0\\.0\\.0\\.0|c10d|NCCL|Read timed out"));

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
                  " module: not found")
              .as(SETUP),
          hinted(
                  MODULE_NOT_FOUND,
                  "Check the module's name, and what must be loaded before it, with `module spider`"
                      + " or `module avail`.",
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
          rule(
              COMMAND_NOT_FOUND,
              "command not found",
              "Command not found",
              "bad interpreter",
              "unable to find the specified executable"),
          rule(COMMAND_NOT_FOUND, ": not found", "execve():", "env: ")
              .shaped("(?:\\d|exec): \\S++ not found|(?:execve\\(\\)|\\benv): .*No such file"));

  private static final List<Rule> MEMORY =
      List.of(
          rule(
                  OUT_OF_MEMORY,
                  "MemoryError",
                  "std::bad_alloc",
                  "can't allocate memory",
                  "cannot allocate vector of size",
                  "Killed signal terminated program")
              .unless("java\\.lang|static TLS|unable to mmap|NCCL|UCX|[Ss]hared[ _]?[Mm]emory"),
          // Drivers give this error for limits of their own too, which more memory does not raise.
          rule(OUT_OF_MEMORY, "Cannot allocate memory")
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
        CommonRules.CERTIFICATE,
        CommonRules.starting(pulls),
        RankRules.LOCKED_MEMORY,
        GpuRules.ALL,
        LIBRARIES,
        RankRules.MPI,
        DOWNLOADS,
        ENVIRONMENT,
        MEMORY,
        RankRules.RENDEZVOUS);
  }
}
