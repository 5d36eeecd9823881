package dev.trtllm.operator.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostListTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          node1                | node1
          gpu[08-10,12],big1   | gpu08 gpu09 gpu10 gpu12 big1
          r[1-2]n[9-10]        | r1n9 r1n10 r2n9 r2n10
          """)
  void aListExpandsToItsNodes(String list, String nodes) {
    assertThat(HostList.expand(list)).containsExactly(nodes.split(" "));
  }
}
