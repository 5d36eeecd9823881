package dev.trtllm.operator.trtllm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.FailureReason;
import dev.trtllm.operator.api.RunStatus;
import dev.trtllm.operator.attempt.LogReader;
import dev.trtllm.operator.run.Scenario;
import dev.trtllm.operator.step.Rule;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The wordings are those of the tools; the paths and names are made up. */
class BuildDiagnosisTest {
  private static final List<Rule> RULES = BuildRules.of(false, false);
  private static final String CONFIGURING = "CMake Configure command: \n";
  private static final String COMPILING =
      CONFIGURING + "CMake Build command: \n[ 40%] Building CUDA object a.cu.o\n";

  /** What follows any failure, and explains none. */
  private static final String AFTERMATH =
      """
      gmake[3]: *** [CMakeFiles/x.dir/build.make:76: a.o] Error 1
      gmake[2]: *** Waiting for unfinished jobs....
      ninja: build stopped: subcommand failed.
      -- Configuring incomplete, errors occurred!
      subprocess.CalledProcessError: Command 'cmake --build .' returned non-zero exit status 2.
      srun: error: node1: task 0: Exited with exit code 1
      """;

  private static final List<String> HARMLESS =
      List.of(
          "ERROR: pip's dependency resolver does not currently take into account all the packages"
              + " that are installed.",
          "Warning: Attribution generation step failed with error: [Errno 13] Permission denied",
          "Failed to remove /src/build/x: Permission denied",
          "cmake -DWARNING_IS_ERROR=ON -S cpp",
          "-- Detecting native CUDA compute capability - fail",
          "-- Performing Test HAS_FLAG - Failed",
          "  static library kineto_LIBRARY-NOTFOUND not found.",
          "-- Library that was found nvparsers_LIB_PATH-NOTFOUND",
          "  Failed to compute shorthash for libnvrtc.so",
          "TEST FAILED: /x/ does NOT support .pth files",
          "-- Meson setup error: ",
          "CMake Warning at cuda.cmake:9 (message):",
          "  Ignoring environment variable TORCH_CUDA_ARCH_LIST",
          "WARN: This profile is a guess of your environment",
          "Warning: Function too large, generated debug information may not be accurate.",
          "[n1:7] PMIX ERROR: ERROR in file gds_ds12_lock_pthread.c at line 168",
          "Successfully built jieba rouge_score",
          "WARNING: Retrying (Retry(total=4, connect=None)) after connection broken by 'Connection"
              + " refused'",
          "/src/a.cpp:7:3: warning: unused variable 'error: x'",
          "   12 |   throw Error(\"No space left on device\");");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          OutOfMemory             | nvcc error   : 'cicc' died due to signal 9 (Kill signal)
          OutOfMemory             | c++: fatal error: Killed signal terminated program cc1plus
          OutOfMemory             | FAILED: [code=137] a.cu.o
          OutOfMemory             | Killed
          OutOfMemory             | slurmstepd: error: Detected 1 oom_kill event in StepId=7.0. Some of the step tasks have been OOM Killed.
          GitLfsMissing           | /usr/bin/ld:libx_static.a: file format not recognized; treating as linker script\\n/usr/bin/ld:libx_static.a:1: syntax error\\ncollect2: error: ld returned 1 exit status
          GitLfsMissing           | CMake Error at CMakeLists.txt:9 (message):\\n  The batch manager library is truncated or\\n  incomplete.
          GitLfsMissing           | CMake Error at CMakeLists.txt:9 (file):\\n  file SIZE requested of path that is not readable
          GitLfsMissing           | /src/k.cubin.cpp:1:1: error: ‘version’ does not name a type
          SourceIncomplete        | CMake Error at CMakeLists.txt:3 (message):\\n  FlashMLA submodule not found at /src/3rdparty/flash-mla
          SourceIncomplete        | CMake Error at CMakeLists.txt:3 (add_subdirectory):\\n  does not contain a CMakeLists.txt file.
          PermissionDenied        | fatal: detected dubious ownership in repository at '/src'
          UnsupportedArchitecture | nvcc fatal   : Unsupported gpu architecture 'compute_100'
          UnsupportedArchitecture | CMake Error at cuda.cmake:5 (message):\\n  Unsupported CUDA architecture: 110.
          UnsupportedArchitecture | /usr/bin/ld: x.o: Relocations in generic ELF (EM: 183)\\ncollect2: error: ld returned 1 exit status
          DiskFull                | /src/a.cpp:9:1: fatal error: error writing to /tmp/cc1.s: No space left on device
          DiskFull                | ptxas fatal   : Internal error: writing file
          DiskFull                | Catastrophic error: cannot open source file "/tmp/tmpxft_0001.ii"
          DiskFull                | OSError: [Errno 122] Disk quota exceeded
          NetworkUnavailable      | fatal: unable to access 'https://example.org/x.git/': Failed to connect to example.org port 443 after 130010 ms: Connection timed out\\nCMake Error at clone.cmake:3 (message):
          NetworkUnavailable      | CMake Error at download.cmake:3 (message):\\n  Each download failed!
          NetworkUnavailable      | CMake Error at CMakeLists.txt:3 (include):\\n  include could not find requested file:\\n    rapids-find
          NetworkUnavailable      | WARNING: Retrying (Retry(total=0, connect=None)) after: Failed to establish a new connection\\nERROR: No matching distribution found for conan
          DependencyInstallError  | error: subprocess-exited-with-error\\nsetup.c:3:1: error: x\\nerror: metadata-generation-failed
          DependencyInstallError  | ERROR: file:///src/cutlass/python does not appear to be a Python project: neither 'setup.py' nor 'pyproject.toml' found.\\nCMake Error at x:1 (message):
          CertificateUntrusted    | fatal: unable to access 'https://example.org/x.git/': server certificate verification failed. CAfile: none\\n  Failed to clone repository: 'x'
          LibraryNotFound         | cmake: error while loading shared libraries: libssl.so.1.1: cannot open shared object file
          DependencyInstallError  | ModuleNotFoundError: No module named 'cutlass_library'
          StaleBuildDirectory     | ninja: error: '/usr/lib/liba.so.1', needed by 'b', missing and no known rule to make it
          StaleBuildDirectory     | Error: could not load cache
          StaleBuildDirectory     | gmake: *** No rule to make target 'Makefile'.  Stop.
          StaleBuildDirectory     | c++: error: /src/old.cubin.cpp: No such file or directory\\nc++: fatal error: no input files
          StaleBuildDirectory     | gmake[3]: *** No rule to make target '/old/tensorrt/lib/libnvinfer.so', needed by 'libx.so'.  Stop.
          LinkError               | a.cpp:(.text+0x1): undefined reference to `cuMemAddressFree'\\ncollect2: error: ld returned 1 exit status
          ImageMismatch           | CMake Error at x:1 (file):\\n  file STRINGS file "/usr/local/tensorrt/include/NvInferVersion.h" cannot be read.
          ImageMismatch           | /src/a.cpp:5:9: error: ‘class nvinfer1::ICudaEngine’ has no member named ‘setBudget’
          ImageMismatch           | RuntimeError: Incompatible NVIDIA PyTorch container detected.
          ImageMismatch           | CMake Error at CMakeLists.txt:9 (message):\\n  No CUDA compiler found
          ImageMismatch           | CMake Error at kernels/decoderXQAImplJIT/CMakeLists.txt:4 (message):
          CompileError            | /src/a.cu(2317): error: no instance of function template "f" matches\\n2 errors detected in the compilation of "a.cu".
          CompileError            | fatal: unable to access 'x': Connection timed out\\n/src/a.cpp:1:10: fatal error: b.h: No such file or directory
          ConfigureError          | CMake Error at CMakeLists.txt:12 (find_package):
          PackagingError          | [100%] Built target build_wheel_targets\\nModuleNotFoundError: No module named 'bindings'
          InvalidSpec             | build_wheel.py: error: unrecognized arguments: --benchmarks
          PyxisMissing            | srun: unrecognized option '--container-image=/i.sqsh'
          ImageCorrupt            | slurmstepd-n1: error: pyxis: failed to create container filesystem for image: /i.sqsh\\nslurmstepd-n1: error: pyxis:     [ERROR] Invalid image format: /i.sqsh
          MountNotFound           | slurmstepd: error: pyxis: container start failed with error code: 1\\nslurmstepd: error: pyxis:     enroot-mount: failed to mount: /a at /r/a: No such file or directory
          ContainerStartFailed    | slurmstepd: error: pyxis:     [ERROR] Command not found: nvidia-container-cli, see the guide
          """)
  void theCauseIsFoundAmongNoiseHoweverMuchFollows(String reason, String lines) {
    String cause = lines.replace("\\n", "\n");
    BuildLog log =
        read(
            COMPILING
                + String.join("\n", HARMLESS)
                + "\n"
                + cause
                + "\n"
                + "[ 41%] Building CXX object b.o\nsome warning text\n".repeat(300)
                + AFTERMATH);

    LogReader.Clue clue = log.clues().get(0);

    assertThat(RULES.get(clue.rule()).reason()).hasToString(reason);
    assertThat(cause.replaceAll("\\n *", " ")).contains(clue.line());
    assertThat(clue.excerpt().replaceAll("\\n *", " ")).contains(clue.line());
  }

  @Test
  void neitherHarmlessLinesNorTheAftermathAreEverAClue() {
    assertThat(read(COMPILING + String.join("\n", HARMLESS) + "\n" + AFTERMATH).clues()).isEmpty();
  }

  @Test
  void theCompilersLineIsFoundInsidePipsOutput() {
    BuildLog log =
        read(
            "-- Installing requirements\n  error: subprocess-exited-with-error\n"
                + "      copying a.py\n".repeat(50)
                + "      a.c:1:10: fatal error: mpi.h: No such file or directory\n"
                + "      copying b.py\n".repeat(50)
                + AFTERMATH);

    assertThat(RULES.get(log.clues().get(0).rule()).reason()).hasToString("DependencyInstallError");
    assertThat(log.clues().get(0).line()).contains("mpi.h");
  }

  @Test
  void aKilledPipIsNotAnsweredWithFewerCompilers() {
    RunStatus status =
        Scenario.build("{source: {path: /src}, container: {runtime: None}}", "retryLimit: 1")
            .reconcile()
            .ends("FAILED", Map.of("compileJobs", "8"), "-- Installing requirements\nKilled")
            .status();

    assertThat(status.reason()).isEqualTo("OutOfMemory");
    assertThat(status.failure().hint()).contains("pip").doesNotContain("compileJobs");
  }

  @Test
  void theFirstErrorIsTheOneQuoted() {
    assertThat(
            read(COMPILING + "a.cpp:1:1: error: first\nb.cpp:1:1: error: second\n")
                .clues()
                .get(0)
                .line())
        .endsWith("first");
  }

  @Test
  void whatAnEarlierStageGotPastIsNoClue() {
    assertThat(
            read(CONFIGURING
                    + "fatal: unable to access 'x': Connection timed out\nCMake Build command: \n")
                .clues())
        .isEmpty();
  }

  @Test
  void whatPipGotPastIsNoClue() {
    String installing =
        "-- Installing requirements\nCould not fetch URL: certificate verify failed\n";

    assertThat(read(installing).clues()).hasSize(1);
    assertThat(read(installing + "Successfully installed a").clues()).isEmpty();
  }

  @Test
  void inANewBuildDirectoryAMissingSystemLibraryIsTheImagesFault() {
    List<Rule> rules = BuildRules.of(false, true);
    BuildLog log = new BuildLog(rules);

    log.read("gmake: *** No rule to make target '/usr/lib/liba.so', needed by 'b'.  Stop.");

    assertThat(rules.get(log.clues().get(0).rule()).reason())
        .isEqualTo(FailureReason.IMAGE_MISMATCH);
  }

  @Test
  void aNewBuildDirectoryIsNeverCalledStale() {
    assertThat(BuildRules.of(false, true))
        .extracting(Rule::reason)
        .doesNotContain(FailureReason.STALE_BUILD_DIRECTORY);
  }

  @Test
  void anExcerptOfHugeLinesFitsAndKeepsItsLine() {
    String huge = "é".repeat(2000) + "\n";
    BuildLog log = read(COMPILING + huge.repeat(30) + "a.cpp:1:1: error: here " + huge.repeat(30));

    assertThat(log.clues().get(0).excerpt()).contains("error: here");
    assertThat(Stream.of(log.clues().get(0).excerpt(), log.tail()))
        .allSatisfy(text -> assertThat(text.getBytes(UTF_8).length).isLessThanOrEqualTo(4096));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          -- Installing requirements from x\\nrunning bdist_wheel                                      | Installing  |
          CMake Configure command: \\n[ 22%] Performing download step (git clone) for 'gtest'          | Configuring |
          [  4%] Building CXX object a.o                                                              | Compiling   | 4
          CMake Build command: \\n[ 98%] Linking CXX shared library a.so\\n[  0%] Built target b        | Compiling   | 98
          CMake Build command: \\n[1/1] Re-running CMake...\\n[50/200] Building\\n[51/400] Building      | Compiling   | 25
          CMake Build command: \\n[ 10%] Performing build step for 'nvshmem'\\n[100%] Built target nvshmem\\n[ 12%] Completed 'nvshmem' | Compiling | 12
          CMake Build command: \\n[100%] Built target build_wheel_targets                              | Packaging   |
          CMake Build command: \\n[ 80%] Building\\ntrtllm-operator: starting on node2                  | Starting    |
          """)
  void progressFollowsTheStagesAndNeverFallsWithinOne(String lines, String stage, Integer percent) {
    assertThat(read(lines.replace("\\n", "\n")).progress())
        .isEqualTo(new LogReader.Progress(stage, percent));
  }

  private static BuildLog read(String text) {
    BuildLog log = new BuildLog(RULES);
    text.lines().forEach(log::read);
    return log;
  }
}
