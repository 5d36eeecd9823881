package dev.trtllm.operator.container;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SquashOptionsTest {
  @ParameterizedTest
  @CsvSource({
    "'', '', 8 -comp lzo -noD -mem 4096M",
    "128, -comp zstd -exit-on-error, 8 -comp zstd -exit-on-error -mem 4096M",
    "0, -noD -mem 64G -processors 32, 8 -noD -mem 64G -processors 32 -processors 8 -mem 4096M",
    "2, -mem 1G -processors 1, 2 -mem 1G -processors 1",
    "8, -mem 512M, 8 -mem 512M"
  })
  void theJobsShareIsAddedToTheSitesOptionsUnlessThoseAskForLess(
      String processors, String options, String expected) {
    String code =
        """
        trtllm_cpus=8 trtllm_squash_megabytes=4096 ENROOT_MAX_PROCESSORS='%s' ENROOT_SQUASH_OPTIONS='%s'
        trtllm_bound_squashing
        printenv ENROOT_MAX_PROCESSORS ENROOT_SQUASH_OPTIONS | paste -sd ' '
        """
            .formatted(processors, options);

    assertThat(Bash.run("enroot-import.sh", code).output().strip()).isEqualTo(expected);
  }
}
