package dev.trtllm.operator.step;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.run.Scenario;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The wordings are those of the tools; the paths and names are made up. */
class ProgramDiagnosisTest {
  private static final String STEPS = "step 7 | loss 2.5\n".repeat(30);
  private static final String FRAMES =
      """
      Traceback (most recent call last):
        File "/p/train.py", line 9, in <module>
          main()
        File "/p/train.py", line 5, in main
          fit(on_error="CUDA out of memory")
      """;

  /** What torchrun and srun add to any failure. */
  private static final String AFTERMATH =
      """
      W0101 00:00:01.000000 71 torch/distributed/elastic/multiprocessing/api.py:1] Sending process 73 closing signal SIGTERM
      E0101 00:00:02.000000 71 torch/distributed/elastic/multiprocessing/api.py:2] failed (exitcode: 1) local_rank: 0 (pid: 72) of binary: python
      Traceback (most recent call last):
        File "/env/bin/torchrun", line 8, in <module>
          sys.exit(main())
      torch.distributed.elastic.multiprocessing.errors.ChildFailedError:
      ==========
      train.py FAILED
      Failures:
      """
          + "[1]:\n  host      : node1\n  exitcode  : -9 (pid: 73)\n  error_file: <N/A>\n".repeat(8)
          + "srun: error: node1: task 0: Exited with exit code 1\n"
          + "srun: error: node2: task 1: Killed\n";

  /** Lines with the reason that they have, and words of its hint. A {@code >} is a traceback. */
  private static final String KNOWN =
      """
      LockedMemoryLimit       | ulimit -l       | n1:5:6 [0] ibvwrap.cc:1 NCCL WARN Call to ibv_create_cq failed with error Cannot allocate memory\\n>RuntimeError: NCCL error in: a.cpp:3, unhandled system error
      LockedMemoryLimit       | ulimit -l       | [17.5] [n1:5 :0] ib_md.c:3 UCX  ERROR ibv_reg_mr(address=0x1, length=9) failed: Cannot allocate memory
      SharedMemoryFull        | /dev/shm        | >RuntimeError: unable to write to file </torch_1_2_3>: No space left on device (28)
      SharedMemoryFull        | /dev/shm        | >OSError: [Errno 28] No space left on device: '/dev/shm/cache'
      SharedMemoryFull        | /dev/shm        | ERROR: Unexpected bus error encountered in worker. This might be caused by insufficient shared memory (shm).\\n>RuntimeError: DataLoader worker (pid(s) 7) exited unexpectedly
      SharedMemoryFull        | /dev/shm        | >torch.distributed.DistBackendError: NCCL error in: a.hpp:2\\nLast error:\\nError while creating shared memory segment /dev/shm/nccl-a (size 96)
      DiskFull                | quota           | >OSError: [Errno 28] No space left on device: '/data/a'
      CertificateUntrusted    | SSL_CERT_FILE   | >ssl.SSLCertVerificationError: [SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed\\nDuring handling of the above exception, another exception occurred:\\n>OSError: We couldn't connect to 'https://example.org' to load this file
      CertificateUntrusted    | SSL_CERT_FILE   | curl: (60) SSL certificate problem: unable to get local issuer certificate
      CertificateUntrusted    | out of date     | fatal: unable to access 'https://example.org/': SSL certificate problem: certificate has expired
      NetworkUnavailable      | beforehand      | >urllib.error.URLError: <urlopen error [Errno -3] Temporary failure in name resolution>
      LibraryNotFound         | LD_LIBRARY_PATH | >ImportError: libcudnn.so.9: cannot open shared object file: No such file or directory
      LibraryNotFound         | gpusPerNode     | ./a: error while loading shared libraries: libcuda.so.1: cannot open shared object file
      LibraryNotFound         | container       | ./a: /lib64/libc.so.6: version `GLIBC_2.34' not found (required by ./a)
      EnvironmentNotActivated | conda.sh        | CondaError: Run 'conda init' before 'conda activate'\\nloading\\n>ModuleNotFoundError: No module named 'numpy'
      EnvironmentNotActivated | full path       | script: line 2: venv/bin/activate: No such file or directory\\nscript: line 3: python: command not found
      MpiLaunchFailed         | --mpi           | srun: error: Couldn't find the specified plugin name for mpi/pmix looking at all files
      MpiLaunchFailed         | tasksPerNode    | There are not enough slots available in the system to satisfy the 4
      GpuError                | out of range    | >RuntimeError: CUDA error: device-side assert triggered
      GpuError                | gpusPerNode     | >RuntimeError: No CUDA GPUs are available
      GpuError                | BLOCKING        | [E a.cpp:1] NCCL watchdog thread terminated with exception: CUDA error: unspecified launch failure
      GpuError                | could not start | >RuntimeError: Unable to initialize backend 'cuda': INTERNAL: no supported devices
      GpuOutOfMemory          | gpuType         | >torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB
      NodeFailure             | exclude         | >RuntimeError: CUDA error: uncorrectable ECC error encountered
      PortInUse               | its own         | >OSError: [Errno 98] Address already in use
      PortInUse               | its own         | >ConnectionError: cannot listen on port 29500, because another process has it
      LibraryNotFound         | another version | ./a: symbol lookup error: ./a: undefined symbol: cublasCreate_v2
      MpiLaunchFailed         | --mpi           | PMI2_Init failed to initialize. Return code: 14
      LockedMemoryLimit       | ulimit -l       | n1:5:6 [0] NCCL WARN Call to ibv_create_qp failed\\n>errors.InternalError: NCCL: unhandled system error
      SharedMemoryFull        | /dev/shm        | lock.py:5: in make\\n    lock = _multiprocessing.SemLock(\\nE   OSError: [Errno 28] No space left on device
      OutOfMemory             | slurm.memory    | a non-zero exit code. Per user-direction, the job has been aborted.\\nmpirun noticed that process rank 1 with PID 0 on node n1 exited on signal 9 (Killed).
      LaunchFailed            | --cpu-bind      | srun: error: Application launch failed: Unable to satisfy cpu bind request
      ModuleNotFound          | module spider   | Lmod has detected the following error: These module(s) exist but cannot be\\nloaded as requested: "gcc/9"
      CommandNotFound         | program's name  | script: line 3: nvcc: command not found
      OutOfMemory             | slurm.memory    | script: line 4:  77 Killed                  python a.py
      SharedMemoryFull        | ipcs            | sys.c:6 UCX ERROR shmget(size=9) failed: No space left on device
      SharedMemoryFull        | /dev/shm        | [0] include/shm.h:2 NCCL WARN Call to posix_fallocate failed : No space left on device
      LibraryNotFound         | OpenSSL         | Could not fetch URL https://example.org/a/: the SSL module is not available\\nERROR: No matching distribution found for a
      LibraryNotFound         | OpenSSL         | CondaSSLError: OpenSSL appears to be unavailable on this machine.
      LibraryNotFound         | LD_LIBRARY_PATH | worker: error while loading shared libraries: liba.so.1\\nChild job 2 terminated normally, but 1 process returned\\n>RuntimeError: no worker
      GpuError                | cuDNN           | >jaxlib.XlaRuntimeError: FAILED_PRECONDITION: DNN library initialization failed.
      PortInUse               | its own         | (raylet, ip=10.0.0.1) E0101 server.cc:1] Address already in use\\n>ray.exceptions.RayActorError: The actor died
      MpiLaunchFailed         | same MPI        | It looks like prte_init failed for some reason; your parallel process is
      LockedMemoryLimit       | ulimit -l       | n1:pid7.a: Unable to create recv CQ of size 64 on mlx5_1: Cannot allocate memory
      LockedMemoryLimit       | ulimit -l       | Failed to create a queue pair (QP):\\nHostname: n1\\nError:    Cannot allocate memory
      LockedMemoryLimit       | ulimit -l       | n1.7hfi_userinit: mmap of rcvhdrq at 1 failed: Resource temporarily unavailable\\nn1.7hfi_userinit: failed, trying again (3/3)
      OutOfMemory             | slurm.memory    | >OSError: [Errno 12] Cannot allocate memory
      OutOfMemory             | slurm.memory    | script: fork: Cannot allocate memory
      GpuError                | cuDNN           | E dnn.cc:3] Loaded runtime CuDNN library: 8.1 but source was compiled with: 8.6\\nF conv.cc:6] Check failed: ok
      NcclTimeout             | NCCL_DEBUG      | [rank1]:[E101 a.cpp:6] [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1)
      """;

  static Stream<String[]> known() {
    return KNOWN.lines().map(row -> row.split(" *\\| ", 3));
  }

  @ParameterizedTest
  @MethodSource("known")
  void aKnownErrorHasItsReasonAndAdvice(String reason, String advice, String lines) {
    for (String log : List.of(log(lines), STEPS + log(lines) + AFTERMATH, labelled(log(lines)))) {
      RunStatus status = failure(log);

      assertThat(status.reason()).as(log).isEqualTo(reason);
      assertThat(status.failure().hint()).as(log).contains(advice);
    }
  }

  @ParameterizedTest
  @MethodSource("known")
  void anErrorThatTheProgramGotPastIsNeverTheDiagnosis(String reason, String advice, String lines) {
    for (String end : List.of(log(">KeyError: 'lr'") + AFTERMATH, "too low: 'lr'\n")) {
      RunStatus status = failure(log(lines) + STEPS + end);

      assertThat(status.reason()).isEqualTo("NonZeroExit");
      assertThat(status.failure().excerpt()).contains("'lr'");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2026-01-01 00:00:00.1: W tensorflow/a.cc:64] Could not load dynamic library"
            + " 'libcudart.so.11.0'; dlerror: libcudart.so.11.0: cannot open shared object file",
        "/env/image.py:13: UserWarning: Failed to load image Python extension: libjpeg.so.9: cannot"
            + " open shared object file",
        "n1:5:5 [0] NCCL INFO NET/Plugin : dlerror=libnccl-net.so: cannot open shared object file",
        "[W socket.cpp:464] [c10d] The server socket has failed to bind to [::]:29500 (errno: 98 -"
            + " Address already in use).",
        "ERROR: ld.so: object 'libx.so' from LD_PRELOAD cannot be preloaded (cannot open shared"
            + " object file): ignored.",
        "libibverbs: Warning: RLIMIT_MEMLOCK is 32768 bytes.",
        "max locked memory           (kbytes, -l) 64",
        "n1:rank2.a: Unable to alloc send buffer MR on mlx5_0: Cannot allocate memory",
        "Uncorrectable ECC errors: 0",
        "Port 6006 is in use, trying another one",
        "CUDA out of memory at batch size 64, retrying with 32",
        "+ grep -c 'No space left on device' old.log",
        "script: line 1: fortune: command not found",
        "No module named 'apex'",
        "Traceback (most recent call last):\\n"
            + "  File \"<string>\", line 1, in <module>\\n"
            + "ModuleNotFoundError: No module named 'apex'",
        "tensorboard: could not bind: Address already in use",
        "curl: (60) SSL certificate problem: self-signed certificate",
        "    with pytest.raises(match='CUDA out of memory'):",
        "CondaError: Run 'conda init' before 'conda activate'",
        ">ModuleNotFoundError: No module named 'flash_attn'\\nFalling back to eager attention",
        "Exception ignored in: <function Pool.__del__>\\n"
            + ">OSError: [Errno 28] No space left on device"
      })
  void aLookAlikeJustBeforeTheErrorIsNotTheDiagnosis(String line) {
    RunStatus status = failure(log(line + "\\n>KeyError: 'lr'"));

    assertThat(status.reason()).isEqualTo("NonZeroExit");
    assertThat(status.message()).contains("exited with code 1: KeyError: 'lr'.");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          ValueError: rank 0   | >ValueError: rank 0\\n>KeyError: rank 1\\n>RuntimeError: Connection closed by peer
          ValueError: rank 0   | >ValueError: rank 0\\nstep 8\\n[Rank 1] Watchdog caught collective operation timeout
          KeyError: 'cause'    | >KeyError: 'cause'\\nThe above exception was the direct cause of the following exception:\\n>RuntimeError: no model
          Cannot allocate      | Fatal error in PMPI_Wait: OFI poll failed (Cannot allocate memory)
          lab.BadShard: 7      | >lab.BadShard: 7
          no shards in /data   | no shards in /data
          exitcode: -11        | E0101 00:00:02.0 71 api.py:2] failed (exitcode: -11) local_rank: 0
          second half          | >ValueError: the first half of a message\\nand its second half
          a.c:3:1: error: boom | ~  error: subprocess-exited-with-error\\n      a.c:3:1: error: boom\\n  ERROR: Failed building wheel for a~
          what():  map::at     | terminate called after throwing an instance of 'std::out_of_range'\\n  what():  map::at
          Connection refused   | >torch.distributed.DistNetworkError: [c10d] Failed to connect to node1: Connection refused
          """)
  void withNoRuleTheExcerptStillHoldsTheRealError(String words, String lines) {
    RunStatus status = failure(STEPS + log(lines) + AFTERMATH);

    assertThat(status.reason()).isEqualTo("NonZeroExit");
    assertThat(status.failure().excerpt()).contains(words);
  }

  @Test
  void aRankThatRanOutOfMemoryCountsThoughTheOthersPrintAFewMoreSteps() {
    assertThat(
            failure(
                    log(">RuntimeError: CUDA out of memory\\nstep 8\\nstep 9\\nstep 10")
                        + AFTERMATH)
                .reason())
        .isEqualTo("GpuOutOfMemory");
  }

  @Test
  void aTracebackIsReadBehindAnyLoggersPrefix() {
    String traceback = log(">lab.BadShard: 7");

    assertThat(
            failure(traceback.replaceAll("(?m)^", "ERROR 01-02 worker.py:9] ") + AFTERMATH)
                .message())
        .contains(": lab.BadShard: 7.");
    assertThat(failure(traceback.replaceAll("(?m)^", "WARNING 01-02 worker.py:9] ")).message())
        .doesNotContain("BadShard");
  }

  @Test
  void aStrayErrorDoesNotHideTheLastWords() {
    assertThat(
            failure("ERROR: no metrics\n" + "  a: 1\n".repeat(30) + "too low").failure().excerpt())
        .endsWith("too low");
  }

  @Test
  void aLongLineKeepsItsEndWhereTheCauseIs() {
    assertThat(
            failure("retry " + "é".repeat(500) + " (caused by a lock)\nERROR: gave up")
                .failure()
                .excerpt())
        .startsWith("retry é")
        .contains("é (caused by a lock)");
  }

  @Test
  void ofAFailedAssertionPytestsFirstLineIsQuoted() {
    assertThat(failure("E   AssertionError: too slow\nE   assert 9 < 2").message())
        .contains("too slow");
  }

  @Test
  void aFailedCheckIsQuotedThoughOnlyAnAbortFollows() {
    assertThat(failure("F conv.cc:6] Check failed: rows > 0\nAborted (core dumped)").message())
        .contains("Check failed: rows > 0");
  }

  @Test
  void aWrappedMessageIsQuotedWhole() {
    assertThat(
            failure(
                    log(
                        "Lmod has detected the following error: These module(s) exist but cannot"
                            + " be\\n"
                            + "loaded as requested: \"gcc/9\""))
                .message())
        .contains("cannot be loaded as requested: \"gcc/9\".");
  }

  @Test
  void aFaultyGpuIsAvoidedButAProgramsFailedDownloadIsNotRetried() {
    Scenario ecc = Scenario.job("command: [a]", "retryLimit: 1").reconcile();
    Scenario offline = Scenario.job("command: [a]", "retryLimit: 1").reconcile();

    ecc.ends("FAILED", Map.of(), "CUDA error: uncorrectable ECC error encountered");
    offline.ends("FAILED", Map.of(), "curl: (6) Could not resolve host: example.org");

    assertThat(ecc.request().options()).contains("--exclude=node1");
    assertThat(offline.status().reason()).isEqualTo("NetworkUnavailable");
  }

  @Test
  void aScriptThatCancelsItselfKeepsItsLastWords() {
    RunStatus status =
        Scenario.job("command: [a]")
            .reconcile()
            .ends(
                "CANCELLED",
                143,
                Map.of(),
                "the data is stale\n"
                    + "slurmstepd: error: *** JOB 1 ON node1 CANCELLED AT 2026-01-01 ***\n"
                    + AFTERMATH)
            .status();

    assertThat(status.reason()).isEqualTo("CancelledInSlurm");
    assertThat(status.failure().excerpt()).startsWith("the data is stale");
  }

  @Test
  void anExcerptOfHugeLinesFitsAndKeepsItsLine() {
    String huge = "é".repeat(2000) + "\n";
    String link =
        "Traceback (most recent call last):\n"
            + ("  File \"a\", line 1, in " + huge).repeat(9)
            + "KeyError: "
            + huge
            + "During handling of the above exception, another exception occurred:\n";

    assertThat(
            failure(link.repeat(9) + log(">ValueError: here " + huge.repeat(30)))
                .failure()
                .excerpt())
        .contains("ValueError: here");
  }

  private static String log(String lines) {
    return lines.replace("\\n", "\n").replaceAll("(?m)^>", FRAMES) + "\n";
  }

  /** As {@code srun --label} prints it. */
  private static String labelled(String log) {
    return log.replaceAll("(?m)^(?!srun)", " 3: ");
  }

  private static RunStatus failure(String log) {
    return Scenario.job("command: [a]").reconcile().ends("FAILED", Map.of(), log).status();
  }
}
