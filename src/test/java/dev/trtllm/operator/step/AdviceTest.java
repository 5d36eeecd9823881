package dev.trtllm.operator.step;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.run.Scenario;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Failures that share their words with others, and must not get the others' advice. */
class AdviceTest {
  /** The reason, words of the hint, and the log. */
  private static final String CASES =
      """
      NonZeroExit             | Read the log     | psycopg2.OperationalError: out of shared memory
      NonZeroExit             | Read the log     | RuntimeError: the kernel's shared_memory exceeds the device's limit
      NonZeroExit             | Read the log     | Error: cannot watch /p/src: No space left on device
      NonZeroExit             | Read the log     | ValueError: the query exceeded memory limit of 1 GB
      NonZeroExit             | Read the log     | ValueError: Invalid image format
      NonZeroExit             | Read the log     | [ERROR] No such file or directory: 'a.csv'
      NonZeroExit             | Read the log     | ld.lld: error: undefined symbol: main
      NonZeroExit             | Read the log     | zmq.error.ZMQError: Address already in use (addr='ipc:///tmp/a')
      NonZeroExit             | Read the log     | OSError: the scanner is busy or unavailable
      NonZeroExit             | Read the log     | OSError: SemLock: Cannot allocate memory
      NonZeroExit             | Read the log     | httpx.ReadTimeout: The read operation timed out
      DiskFull                | does not say     | OSError: [Errno 28] No space left on device
      SharedMemoryFull        | /dev/shm has     | ~  File "/lib/synchronize.py", line 5, in __init__\\n    sl = SemLock(\\nOSError: [Errno 28] No space left on device\\n[Errno 28] No space left on device
      SharedMemoryFull        | /dev/shm has     | ERROR: This might be caused by insufficient shared memory (shm).\\nFatal Python error: Bus error
      CertificateUntrusted    | another name     | Get "https://a.example": tls: failed to verify certificate: x509: certificate is valid for b.example, not a.example
      CertificateUntrusted    | another name     | ssl.SSLCertVerificationError: certificate verify failed: Hostname mismatch
      CertificateUntrusted    | cannot read      | curl: (77) error setting certificate file: /etc/ca.pem
      NetworkUnavailable      | proxy could not  | curl: (5) Could not resolve proxy: proxy.example
      NetworkUnavailable      | beforehand       | Error: Get "https://a.example": dial tcp: lookup a.example: no such host
      NetworkUnavailable      | beforehand       | npm error request to https://a.example/b failed, reason: getaddrinfo EAI_AGAIN
      UnsupportedArchitecture | no #! line       | OSError: [Errno 8] Exec format error: './run.sh'
      LaunchFailed            | end of that line | srun: error: Unable to create step for job 7: Job/step already completing or completed
      EnvironmentNotActivated | conda.sh         | script: line 2: activate: No such file or directory
      CommandNotFound         | dos2unix         | env.sh: line 2: $'\\r': command not found
      CommandNotFound         | #! line          | script: /env/bin/pip: /old/bin/python: bad interpreter: No such file or directory
      OutOfMemory             | is reasonable    | MemoryError: Unable to allocate 74.5 TiB for an array
      GpuError                | cuBLAS could not | RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate
      GpuError                | has no CUDA      | AssertionError: Torch not compiled with CUDA enabled
      GpuError                | spawn            | RuntimeError: Cannot re-initialize CUDA in forked subprocess
      GpuError                | BLOCKING         | F dnn.cc:2] Check failed: status == CUDNN_STATUS_SUCCESS (7 vs. 0)
      GpuError                | does not fit     | Cuda driver error 804 in call at file 'a.h' in line 3.
      CommandNotFound         | bash -l          | script: line 4: ml: command not found
      CommandNotFound         | module system    | environment: line 1: /opt/lmod/libexec/lmod: No such file or directory\\nscript: line 5: gmx: command not found
      MpiLaunchFailed         | another rank     | Fatal error in PMPI_Barrier: PMI_KVS_Get returned -1
      LockedMemoryLimit       | ulimit -l        | ERROR rdma: cannot register: Cannot allocate memory\\nthread 'main' panicked at a.rs:1:1
      """;

  static Stream<String[]> cases() {
    return CASES.lines().map(row -> row.split(" *\\| ~?", 3));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void theAdviceFitsTheCause(String reason, String advice, String lines) {
    RunStatus status =
        Scenario.job("command: [a]")
            .reconcile()
            .ends("FAILED", Map.of(), lines.replace("\\n", "\n") + "\n")
            .status();

    assertThat(status.reason()).as(lines).isEqualTo(reason);
    assertThat(status.failure().hint()).as(lines).contains(advice);
  }
}
