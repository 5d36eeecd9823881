package dev.trtllm.operator.ssh;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AnyAddressSocketsTest {
  @Test
  void eachNodeBehindANameComesFirstAtTimesButTheOtherFamilyStaysLast()
      throws UnknownHostException {
    InetAddress one = InetAddress.getByAddress(new byte[] {127, 0, 0, 2});
    InetAddress two = InetAddress.getByAddress(new byte[] {127, 0, 0, 3});
    InetAddress six = InetAddress.getByAddress(new byte[16]);

    assertThat(Stream.generate(() -> AnyAddressSockets.inTurn(one, six, two)).limit(100).distinct())
        .containsExactlyInAnyOrder(List.of(one, two, six), List.of(two, one, six));
  }
}
