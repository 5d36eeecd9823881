package dev.trtllm.operator.trtllm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.trtllm.operator.api.BuildOptions;
import dev.trtllm.operator.run.PlanStopped;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BuildFlagsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "-a",
        "-a90",
        "-ccache",
        "-fj8",
        "-cs",
        "--cuda_arch=90",
        "--job",
        "--dist_dir=/x",
        "--skip_b",
        "-h"
      })
  void noSpellingOfAReservedFlagGetsThrough(String word) {
    assertThatThrownBy(() -> flags(word).validate(0))
        .hasMessageContaining("which the operator passes itself");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-GNinja",
        "-Dfast=as",
        "-bRelease",
        "--skip-stubs",
        "--clean_wheel",
        "-cf",
        "jas"
      })
  void otherFlagsComeBeforeOurOwn(String word) throws PlanStopped {
    flags(word).validate(0);

    assertThat(flags(word).asked()).containsExactly(word, "-a", "100-real");
  }

  @Test
  void aCheckoutThatCannotReconfigureIsBuiltClean() {
    List<String> old = BuildFlags.features(checkout("--cuda_architectures", "--clean"));
    List<String> unreadable = BuildFlags.features(checkout());

    assertThat(flags().words(old, false)).endsWith("--clean");
    assertThat(flags().words(unreadable, false)).endsWith("--configure_cmake");
  }

  @Test
  void flagsThatCouldNotBeReadRefuseNothing() throws PlanStopped {
    flags("--anything").checkAgainst(checkout());

    assertThatThrownBy(() -> flags("--anything").checkAgainst(checkout("--cuda_architectures")))
        .hasMessageContaining("has no --anything");
  }

  @ParameterizedTest
  @CsvSource({"-b Debug, _Debug", "-bDebug, _Debug", "--build_t=Release, ''", "-G Ninja, ''"})
  void theBuildDirectoryFollowsTheBuildType(String words, String suffix) {
    assertThat(flags(words.split(" ")).buildDirectorySuffix()).isEqualTo(suffix);
  }

  @ParameterizedTest
  @ValueSource(strings = {"-c", "-fc", "--clean", "--build_dir=/b", "--build_r"})
  void whatWouldLoseThePreparedDirectoryIsRefusedOffline(String word) throws PlanStopped {
    flags("--clean_wheel", "-Dc=1", "--build_type=Debug").validateOffline();

    assertThatThrownBy(() -> flags(word).validateOffline())
        .hasMessageContaining("SlurmCluster is offline");
  }

  private static BuildFlags flags(String... extraArgs) {
    return new BuildFlags(
        new BuildOptions(
            List.of(), null, null, null, null, null, null, null, null, List.of(extraArgs), null));
  }

  private static Checkout checkout(String... flags) {
    return new Checkout("/src", Set.of(flags), Optional.empty(), Map.of());
  }
}
