package dev.trtllm.operator.bench;

import static java.util.stream.Collectors.joining;

import dev.trtllm.operator.e2e.OperatorProcess;
import dev.trtllm.operator.e2e.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/** CPU time so far on this machine, by who used it. A process counts with all that it started. */
record Profile(Map<String, Long> ticks) {
  /** Linux's USER_HZ. */
  private static final double TICKS_A_SECOND = 100;

  static Profile of(OperatorProcess operator) {
    Map<String, Long> ticks = new LinkedHashMap<>();
    ticks.put(
        "kube-apiserver, etcd and the garbage collector",
        services("apiserver", "etcd", "controller-manager"));
    ticks.put("The operator", own(operator.pid()));
    ticks.put("The login node: sshd, our shells, and Slurm's commands", services("sshd"));
    ticks.put(
        "Slurm's daemons",
        services("slurmctld", "munged-user", "munged-root", "munge-proxy", "slurmdbd", "mariadb"));
    ticks.put("The benchmark, creating and watching", own(ProcessHandle.current().pid()));
    return new Profile(ticks);
  }

  /** A table of the seconds used since an earlier profile. */
  String since(Profile earlier) {
    return "| Process | CPU seconds |\n|---|---|\n"
        + ticks.keySet().stream()
            .map(
                who ->
                    "| %s | %.1f |"
                        .formatted(who, (ticks.get(who) - earlier.ticks.get(who)) / TICKS_A_SECOND))
            .collect(joining("\n"));
  }

  private static long services(String... names) {
    return Stream.of(names)
        .map(name -> Sandbox.read(Sandbox.DIRECTORY.resolve("run/" + name + ".pid")).strip())
        .map(pid -> ProcessHandle.of(Long.parseLong(pid)).orElseThrow())
        .flatMap(process -> Stream.concat(Stream.of(process), process.descendants()))
        .mapToLong(process -> used(process.pid(), 4))
        .sum();
  }

  private static long own(long pid) {
    return used(pid, 2);
  }

  /** Of user and system time, then the same for children that have ended, the first few. */
  private static long used(long pid, int fields) {
    try {
      String stat = Files.readString(Path.of("/proc/" + pid + "/stat"));
      return Stream.of(stat.substring(stat.lastIndexOf(") ") + 2).split(" ", -1))
          .skip(11)
          .limit(fields)
          .mapToLong(Long::parseLong)
          .sum();
    } catch (IOException justEnded) {
      return 0;
    }
  }
}
