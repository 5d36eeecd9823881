package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What half a minute of silence does to an answer, from the leader and through a standby. */
class SlowClientsIT {
  private static final int PLACES = 24;

  private final Tenant tenant = Tenant.create("slow-clients", "serveFiles: true");
  private final Installation chart =
      Installation.create("operators", Installation.watching(tenant));
  private final List<LinkClient> clients = new ArrayList<>();

  @Test
  void thoseWhoStallOrHangUpLoseTheirPlacesAndThoseWhoWaitForALogKeepThem() throws IOException {
    try (OperatorProcess leader = OperatorProcess.start(chart)) {
      RunHandle build = tenant.build(Workspace.create().build());
      build.enlargeWheel(32);
      RunHandle held = tenant.job("command: [echo, at last]", "hold: true");
      String log = held.awaitReason("Held").logUrl() + "?follow";
      try (OperatorProcess standby = OperatorProcess.start(chart)) {
        List<Integer> ports = List.of(leader.filesPort(), standby.filesPort());
        String wheel =
            "http://127.0.0.1:"
                + standby.filesPort()
                + URI.create(build.status().result().url()).getPath();
        Sandbox.eventually("the new size, through the standby")
            .until(
                () ->
                    Curl.get(wheel, "--head").headers().contains("Content-Length: " + (32 << 20)));
        List<LinkClient> stalled = ask(wheel, ports, 2);
        Sandbox.eventually("the kernel to list them")
            .until(() -> stalled.stream().noneMatch(LinkClient::isDropped));
        List<LinkClient> waiting = ask(log, ports, 2);
        List<LinkClient> leaving = ask(log, ports, PLACES - waiting.size());
        assertThat(isAnswered(log, leader.filesPort())).as("one more than may follow").isFalse();

        for (LinkClient client : leaving) {
          client.close();
        }
        for (int i = 0; i < leaving.size(); i++) {
          Sandbox.eventually("a free place").until(() -> isAnswered(log, leader.filesPort()));
        }
        Sandbox.eventually("the stalled clients to be dropped")
            .until(() -> stalled.stream().allMatch(LinkClient::isDropped));
        held.edit("hold: false");

        for (LinkClient client : waiting) {
          assertThat(client.rest()).contains("at last");
        }
      }
    }
  }

  @AfterEach
  void hangUp() throws IOException {
    for (LinkClient client : clients) {
      client.close();
    }
  }

  private List<LinkClient> ask(String link, List<Integer> ports, int count) throws IOException {
    List<LinkClient> asked = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      asked.add(LinkClient.ask(link, ports.get(i % ports.size())));
    }
    clients.addAll(asked);
    assertThat(asked).extracting(LinkClient::status).containsOnly(200);
    return asked;
  }

  /** A client that is answered stays, and so keeps its place. */
  private boolean isAnswered(String link, int port) throws IOException {
    LinkClient client = LinkClient.ask(link, port);
    clients.add(client);
    return client.status() == 200;
  }
}
