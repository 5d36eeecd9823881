package dev.trtllm.operator.container;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DockerHubTest {
  @ParameterizedTest
  @CsvSource({
    "ubuntu, library/ubuntu, https://index.docker.io/v1/",
    "docker.io/ubuntu:24.04, library/ubuntu, https://index.docker.io/v1/",
    "index.docker.io/team/tool, team/tool, https://index.docker.io/v1/",
    "docker://registry-1.docker.io#ubuntu, library/ubuntu, registry-1.docker.io"
  })
  void eachOfItsNamesFindsTheRepositoryAndTheLogin(String name, String repository, String key) {
    ImageReference image = ImageReference.parse(name).orElseThrow();
    String config =
        "{\"auths\": {\"https://index.docker.io/v1/\": {\"username\": \"u\", \"password\":"
            + " \"p\"}}}";

    assertThat(image.apiAddress()).isEqualTo("registry-1.docker.io");
    assertThat(image.apiRepository()).isEqualTo(repository);
    assertThat(image.dockerLoginKey()).isEqualTo(key);
    assertThat(RegistryLogin.find(config, image)).contains(new RegistryLogin("u", "p"));
  }
}
