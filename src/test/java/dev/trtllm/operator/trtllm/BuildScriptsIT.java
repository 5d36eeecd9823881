package dev.trtllm.operator.trtllm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The Python that reads a build directory, on files in the forms that the real tree has. */
class BuildScriptsIT {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({
    "90-real 100-real, 80 90a 100f, 0",
    "103,              100f,        0",
    "103,              100a,        3",
    "107,              100f 103a,   3",
    "107,              107f,        0",
    "89 121a,          86 120f,     0",
    "88,               86,          3",
    "100,              107f,        3",
    "all,              80,          0",
    "107,              '',          2"
  })
  void anArchitectureMustBeATargetOrServedByOne(String asked, String targets, int status)
      throws IOException {
    write("CMakeCache.txt", "CMAKE_GENERATOR:INTERNAL=Unix Makefiles\n");
    write("CMakeFiles/TargetDirectories.txt", directory + "/a.dir\n" + directory + "/empty.dir\n");
    write("earlier.dir/flags.make", "--generate-code=arch=compute_107f,code=[sm_107f]");
    write(
        "a.dir/flags.make",
        Stream.of(targets.split(" "))
            .map("\"--generate-code=arch=compute_%1$s,code=[sm_%1$s]\""::formatted)
            .collect(
                Collectors.joining(" ", "CUDA_DEFINES = -DEXCLUDE_SM_107\nCUDA_FLAGS = ", "")));

    assertThat(python("cuda_targets.py", ".", asked).status()).isEqualTo(status);
  }

  @Test
  void aBuildDirectoryThatCannotBeReadProvesNothing() throws IOException {
    assertThat(python("cuda_targets.py", "nowhere", "107").status()).isEqualTo(2);
  }

  @Test
  void prepareAsksForWhatIsInstalledByNameOrInIsolationOrIntoTheImage() throws IOException {
    write(
        "scripts/build_wheel.py",
        """
        build_run(f'"{python}" -m pip install "first>=1.2,<3"')
        build_run(f"\\"{python}\\" -m pip install second-one")
        build_run(f'"{python}" -m pip install -r "{file}"')
        build_run(f'"{python}" -m pip install -e .[devel]')
        build_run(f'"{python}" -m pip install third=={version}')
        print("Run python -m pip install something first")
        """);
    write("requirements.txt", "--extra-index-url https://example.org/whl\nfourth\n");
    write(
        "cpp/tensorrt_llm/a/CMakeLists.txt", "FetchContent_MakeAvailable(Packed)\n-m pip\n wheel");
    write("cpp/tensorrt_llm/b/CMakeLists.txt", "FetchContent_MakeAvailable(compiled)");
    write("b/_deps/packed-src/python/pyproject.toml", "[build-system]\nrequires = ['backend']");
    write("b/_deps/compiled-src/pyproject.toml", "[build-system]\nrequires = ['unneeded']");
    write("b/CMakeCache.txt", "Python_EXECUTABLE:FILEPATH=echo\n");
    write("listed", python("download_wheels.py", "list").output());
    // Python finds packages beside the script too.
    write("late-1.0.dist-info/METADATA", "Name: late\nVersion: 1.0\n");

    assertThat(python("download_wheels.py", "download", "listed", "b", "w").output().lines())
        .containsExactly(
            "-m pip wheel --wheel-dir=w --no-deps --extra-index-url=https://example.org/whl"
                + " late==1.0",
            "-m pip wheel --wheel-dir=w first>=1.2,<3 second-one",
            "-m pip wheel --wheel-dir=w backend");
  }

  private Program python(String script, String... arguments) throws IOException {
    write(script, Script.load(BuildWheelScripts.class, script).text());
    return Program.run(
        Stream.concat(
                Stream.of("env", "-C", directory.toString(), "python3", script),
                Stream.of(arguments))
            .toArray(String[]::new));
  }

  private void write(String name, String text) throws IOException {
    Files.createDirectories(directory.resolve(name).getParent());
    Files.writeString(directory.resolve(name), text);
  }
}
