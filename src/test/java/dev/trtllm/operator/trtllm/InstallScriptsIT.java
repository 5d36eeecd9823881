package dev.trtllm.operator.trtllm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.e2e.Program;
import dev.trtllm.operator.e2e.Sandbox;
import dev.trtllm.operator.e2e.Yaml;
import dev.trtllm.operator.text.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The Python that installs a wheel, with the real pip and a directory for an index. */
class InstallScriptsIT {
  private static final Path SCRIPTS =
      Path.of("src/main/resources/dev/trtllm/operator/trtllm").toAbsolutePath();

  private static final String REQUIREMENTS =
      "exec python3 "
          + Script.quote(SCRIPTS + "/install_requirements.py")
          + " \"$1\" \"$PWD/requirements\" \"$PWD\"";

  @TempDir Path root;

  @Test
  void onlyChangedFilesAreUnpackedAndTheResultIsWhatPipWouldInstall() throws Exception {
    Map<String, String> files =
        new HashMap<>(
            Map.of(
                "app/__init__.py", "def main(): print('first')",
                "app/same.py", "",
                "app/edited.py", "x = 1",
                "app/gone.py", "",
                "app/template.py", "{% not Python %}",
                "app/libs/a b.so", "binary",
                "app-1.data/platlib/extra.py", "",
                "app-1.data/scripts/launch", "#!python\nimport app; app.main()",
                "app-1.dist-info/entry_points.txt",
                    "[console_scripts]\nApp-Run = app:main [extra]\n"));
    assertThat(unpack(wheel("app", 1, files), root.resolve("none"), "first").status()).isOne();
    assertThat(root.resolve("packages/team/first")).doesNotExist();
    Path none = Files.createDirectory(root.resolve("none"));
    Path first = install(wheel("app", 1, files), none, "first");
    Path edited = first.resolve("site-packages/app/edited.py");
    Files.setPosixFilePermissions(edited, PosixFilePermissions.fromString("rw-r--r--"));
    Files.writeString(edited, "x = 2");
    files.remove("app/gone.py");
    files.put("app/__init__.py", "def main(): print('other')");
    Path wheel = wheel("app", 1, files);

    Path second = install(wheel, none, "second");

    assertThat(
            Stream.of("libs/a b.so", "same.py", "edited.py", "__init__.py")
                .map(name -> "site-packages/app/" + name)
                .filter(
                    name ->
                        Program.run(
                                    "test",
                                    first.resolve(name).toString(),
                                    "-ef",
                                    second.resolve(name).toString())
                                .status()
                            == 0))
        .containsExactly("site-packages/app/libs/a b.so", "site-packages/app/same.py");
    Program.output("rm", "-rf", first.toString());
    assertThat(
            shell(
                    """
                    python3 -m pip install -q --target by-pip "$1" && rm -r by-pip/bin
                    diff -r -x '*.dist-info' -x '*.pyc' -x __pycache__ -x sitecustomize.py by-pip "$2/site-packages"
                    source "$2/activate" && App-Run && launch
                    python3 -v -c 'import app.same' 2>&1 | grep -c 'same.*pyc matches'
                    """,
                    wheel,
                    second)
                .output())
        .isEqualTo("other\nother\n1\n");
  }

  @Test
  void aDamagedWheelLeavesNoInstallation() throws Exception {
    Path wheel =
        wheel(
            "app",
            1,
            Map.of("app.py", "x = 1", "app-1.dist-info/RECORD", "app.py,sha256=other,5\n"));

    assertThat(unpack(wheel, root, "one").output()).contains("is damaged: app.py does not match");
    assertThat(unpack(wheel("out", 1, Map.of("../out.py", "")), root, "one").output())
        .contains("leads out of");
    assertThat(root.resolve("packages/team/one")).doesNotExist();
  }

  @Test
  void requirementsAddToTheImageAndNeverReplaceItsTorch() throws Exception {
    Program.output(
        "python3",
        "-m",
        "zipfile",
        "-e",
        wheel("torch", 2, Map.of("torch.py", "v = 2")).toString(),
        root + "/image");
    Program.output(
        "python3",
        "-m",
        "zipfile",
        "-e",
        wheel("old", 1, Map.of("old.py", "v = 1", "sitecustomize.py", "print('image')")).toString(),
        root + "/image");
    wheel("torch", 3, Map.of("torch.py", "v = 3"));
    wheel("old", 2, Map.of("old.py", "v = 2"));
    wheel(
        "vision",
        1,
        Map.of(
            "hidden/vision.py",
            "def main(): print('vision')",
            "vision.pth",
            "hidden",
            "vision-1.dist-info/entry_points.txt",
            "[console_scripts]\nsee = vision:main\n"),
        "torch==2");
    wheel("vision", 2, Map.of(), "torch==3");
    Path wheel =
        wheel("app", 1, Map.of(), "torch>=2", "vision", "old>=2", "absent; extra == 'devel'");

    String said = requirements(wheel).output();
    Path installed =
        install(wheel, Path.of(said.lines().reduce("", (before, last) -> last)), "one");

    assertThat(
            shell(
                    "source \"$1/activate\" && see && python3 -c 'import torch, old; print(torch.v,"
                        + " old.v)'",
                    installed)
                .output())
        .as(said)
        .isEqualTo("image\nvision\nimage\n2 2\n");
    assertThat(root.resolve("image/old.py")).hasContent("v = 1");
  }

  @Test
  void aJobWaitsForAnotherThatInstallsTheSameAndTakesOverIfThatIsKilled() throws Exception {
    // pip can only find it through the checkout's own index.
    Path helper = wheel("helper", 1, Map.of("helper.py", ""));
    Sandbox.write(
        root.resolve("simple/helper/index.html"),
        "<a href='%1$s'>%1$s</a>".formatted(helper.getFileName()));
    Files.move(helper, root.resolve("simple/helper").resolve(helper.getFileName()));
    Sandbox.write(
        root.resolve("indexes.txt"),
        "--extra-index-url " + root.resolve("simple").toUri() + "\r\n");
    Path wheel = wheel("app", 1, Map.of(), "helper");
    Program.output("mkfifo", root + "/never");

    Process stuck = start("PIP_CONSTRAINT=never " + REQUIREMENTS + " 2>stuck.log", wheel);
    try {
      awaitLine("stuck.log", "installing");
      Process waiting = start(REQUIREMENTS + " 2>waiting.log", wheel);
      awaitLine("waiting.log", "waiting for another job");
      Sandbox.eventually("pip to start").until(() -> stuck.descendants().findAny().isPresent());
      assertThat(root.resolve("requirements")).isDirectoryNotContaining(Files::isDirectory);
      kill(stuck);
      assertThat(waiting.waitFor(3, TimeUnit.MINUTES)).isTrue();
    } finally {
      kill(stuck);
    }

    assertThat(root.resolve("waiting.log")).content().contains("Successfully installed helper-1");
    assertThat(requirements(wheel).output())
        .contains("the requirements are in")
        .doesNotContain("installing");
  }

  @Test
  void aRestoredBuildStartsAgainFromTheJobThatKnowsItsWheel() {
    Sandbox.write(root.resolve("fetch-1/attempt"), "step=Fetch\n");
    Sandbox.write(root.resolve("compile-1/attempt"), "input.sequence=1\nstep=Compile\n");
    Sandbox.write(root.resolve("requirements-1/attempt"), "input.sequence=2\nstep=Requirements\n");
    Sandbox.write(root.resolve("install-1/attempt"), "input.sequence=3\nstep=Install\n");

    assertThat(shell("bash \"$@\"", SCRIPTS.resolveSibling("run/last-attempt.sh"), root).output())
        .endsWith("step=Compile\n");
  }

  private static void kill(Process process) {
    List<ProcessHandle> children = process.descendants().toList();
    process.destroyForcibly();
    children.forEach(ProcessHandle::destroyForcibly);
  }

  private void awaitLine(String log, String text) {
    Sandbox.eventually(text).until(() -> Sandbox.read(root.resolve(log)).contains(text));
  }

  private Program requirements(Path wheel) {
    return shell(REQUIREMENTS, wheel);
  }

  private Path install(Path wheel, Path requirements, String name) {
    Program program = unpack(wheel, requirements, name);
    assertThat(program.status()).as(program.output()).isZero();
    return root.resolve("packages/team").resolve(name);
  }

  private Program unpack(Path wheel, Path requirements, String name) {
    return shell(
        "python3 -I \"${@:2}\" \"$(mktemp -d \"$PWD/partial.XXX\")\" <<<\"$1\"",
        requirements,
        SCRIPTS.resolve("install_wheel.py"),
        wheel,
        root.resolve("packages/team").resolve(name));
  }

  private Program shell(String script, Path... arguments) {
    return Program.run(command(script, arguments));
  }

  private Process start(String script, Path... arguments) throws IOException {
    return new ProcessBuilder(command(script, arguments)).start();
  }

  /** The directory {@code image} stands for an image's packages, and pip reaches no server. */
  private String[] command(String script, Path... arguments) {
    String pip =
        Yaml.parse(
                Sandbox.read(Path.of(Sandbox.variable("SANDBOX_SOURCE"), "scripts/sandbox.json")))
            .get("python")
            .toString();
    return Stream.concat(
            Stream.of(
                "env",
                "-i",
                "-C",
                root.toString(),
                "HOME=" + root,
                "PATH=" + Path.of(pip).resolveSibling("bin") + ":/usr/local/bin:/usr/bin:/bin",
                "PYTHONPATH=" + root + "/image:" + pip,
                "PIP_CONFIG_FILE=/dev/null",
                "PIP_INDEX_URL=" + root.resolve("none").toUri(),
                "PIP_DISABLE_PIP_VERSION_CHECK=1",
                "PIP_FIND_LINKS=" + root,
                "PIP_ROOT_USER_ACTION=ignore",
                "bash",
                "-ec",
                script,
                "bash"),
            Stream.of(arguments).map(Path::toString))
        .toArray(String[]::new);
  }

  private Path wheel(String name, int version, Map<String, String> content, String... requires)
      throws IOException, NoSuchAlgorithmException {
    String info = name + "-" + version + ".dist-info/";
    Map<String, String> files = new TreeMap<>(content);
    files.put(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
    files.put(
        info + "METADATA",
        "Metadata-Version: 2.1\nName: %s\nVersion: %d\n".formatted(name, version)
            + Stream.of(requires)
                .map(line -> "Requires-Dist: " + line + "\n")
                .collect(Collectors.joining()));
    StringBuilder record = new StringBuilder(info + "RECORD,,\n");
    for (Map.Entry<String, String> file : files.entrySet()) {
      byte[] bytes = file.getValue().getBytes(UTF_8);
      String digest =
          Base64.getUrlEncoder()
              .withoutPadding()
              .encodeToString(MessageDigest.getInstance("SHA-256").digest(bytes));
      record.append("%s,sha256=%s,%d\n".formatted(file.getKey(), digest, bytes.length));
    }
    files.putIfAbsent(info + "RECORD", record.toString());
    Path wheel = root.resolve(name + "-" + version + "-py3-none-any.whl");
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(wheel))) {
      for (Map.Entry<String, String> file : files.entrySet()) {
        zip.putNextEntry(new ZipEntry(file.getKey()));
        zip.write(file.getValue().getBytes(UTF_8));
      }
    }
    return wheel;
  }
}
