package dev.trtllm.operator.step;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.run.Input;
import dev.trtllm.operator.run.Scenario;
import dev.trtllm.operator.text.Sha256;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An image is pulled from the registry that was named, after its name has been in the status. */
class StoredImageTest {
  @ParameterizedTest(name = "{0} {1}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          harbor#team/a:1      | Enroot    | step.sh   | trtllm_registry='harbor'
          harbor#team/a:1      | Apptainer | step.sh   | trtllm_uri='docker://harbor:443/team/a:1'
          harbor#team/a:1      | Docker    | docker.sh | image='harbor:443/team/a:1'
          harbor/team/a:1      | Enroot    | step.sh   | trtllm_registry='registry-1.docker.io'
          harbor/team/a:1      | Docker    | docker.sh | image='harbor/team/a:1'
          docker.io/my.org/a:1 | Enroot    | step.sh   | trtllm_registry='registry-1.docker.io'
          docker.io/my.org/a:1 | Docker    | docker.sh | image='docker.io/my.org/a:1'
          """)
  void thePullGoesTo(String image, String runtime, String file, String line) {
    assertThat(job(image, runtime).request().files().get(file).lines()).contains(line);
  }

  /** All but the last are the names that the first release hashed. */
  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "nvcr.io#team/a:1, nvcr.io/team/a:1",
    "harbor:5000#a:1, harbor:5000/a:1",
    "localhost#a:1, localhost/a:1",
    "docker.io/library/a:1, library/a:1",
    "harbor/a:1, harbor/a:1",
    "a:1, a:1",
    "harbor#a:1, harbor#a:1"
  })
  void theFileIsNamedAfter(String image, String hashed) {
    assertThat(Input.IMAGE_FILE.get(job(image, "Enroot").lastJob()))
        .isEqualTo("/w/images/a-1-x86_64-" + Sha256.prefix(hashed, 12) + ".sqsh");
  }

  private static Scenario job(String image, String runtime) {
    return Scenario.job(
            "{command: [a], container: {image: '%s', runtime: %s}}".formatted(image, runtime))
        .reconcile();
  }
}
