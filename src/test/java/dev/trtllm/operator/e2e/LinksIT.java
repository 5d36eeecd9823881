package dev.trtllm.operator.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.link.Link;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Links, with curl, through the operator's own SSH login. */
class LinksIT {
  private static final int MEBIBYTES = 24;
  private static final String PRIVATE = "nobody may see this";

  private final Tenant tenant = Tenant.shared();
  private final Workspace space = Workspace.create();

  @Test
  void everyLogCanBeReadAndFollowedAndNothingElse() throws Exception {
    try (SiteUnderTest site = new SiteUnderTest()) {
      site.connect("serveFiles: true");
      RunHandle live =
          site.job(
              "echo '<script>first'; until [[ -e %s ]]; do sleep 0.2; done; echo last"
                  .formatted(site.node.path("gate")),
              "hold: true");
      RunHandle array =
          site.job(
              "echo out $SLURM_ARRAY_TASK_ID; echo err >&2",
              "{array: {indices: '1-2'}, slurm: {extraArgs: ['--output=%j.out',"
                  + " '--error=%a.err']}}");
      String url = live.awaitReason("Held").logUrl();
      assertThat(Curl.get(url).body(404)).contains("?follow");
      Path followed = space.root().resolve("followed");
      CompletableFuture<Curl> follower =
          CompletableFuture.supplyAsync(
              () -> Curl.into(followed, url + "?follow", "--no-buffer"),
              task -> new Thread(task).start());
      live.edit("hold: false");
      Sandbox.eventually("the first line, while the job runs")
          .until(() -> Sandbox.read(followed).contains("first"));
      site.openGate();

      assertThat(follower.get().body(200)).isEqualTo("<script>first\nlast\n");
      assertThat(Curl.get(url, "--head").headers())
          .contains("200", "Content-Length: 19", "text/plain", "nosniff", "sandbox");
      assertThat(Curl.get(url, "--range", "8-12").body(206)).isEqualTo("first");
      assertThat(Curl.get(url, "--range", "19-").headers()).contains("416", "bytes */19");
      assertThat(Curl.get(url + "?step=run&attempt=1&tail=1").body(200)).isEqualTo("last\n");
      assertThat(Curl.get(url + "?attempt=2").body(404)).contains("Run attempt 1");
      String tasks = array.awaitSuccess().logUrl();
      assertThat(Curl.get(tasks).body(400)).contains("?index=N", "1-2");
      assertThat(Curl.get(tasks + "?index=2").body(200)).isEqualTo("out 2\n");
      assertThat(Curl.get(tasks + "?index=1&stderr").body(200)).isEqualTo("err\n");

      assertWrongLinksAreUnknown(url, tasks);
      assertNoLinkIsFollowed(url, Path.of(live.awaitSuccess().logPath()));

      live.editMetadata("{\"annotations\": {\"%s\": \"2\"}}".formatted(Api.LINK_VERSION));
      Sandbox.eventually("a new link").until(() -> !live.status().logUrl().equals(url));
      Curl.get(url).body(404);
      Curl.get(live.status().logUrl()).body(410);
      live.deleteAndWait();
      site.cluster().edit("serveFiles: false");
      Sandbox.eventually("no link").until(() -> array.status().logUrl() == null);
      Curl.get(tasks + "?index=2").body(404);
      assertThat(
              Tenant.sharedOperator().log()
                  + tenant.kubectl("get", "events", "-o", "yaml").output()
                  + Tenant.sharedOperator().get("/metrics").body())
          .doesNotContain(token(url), token(tasks));
      assertThat(site.node.logged("Accepted publickey")).isOne();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 10})
  void aWheelArrivesWholeOrNotAtAllWhateverOtherClientsDo(int sessions) throws Exception {
    List<LinkClient> stalled = new ArrayList<>();
    try (SiteUnderTest site = new SiteUnderTest()) {
      site.node.with("MaxSessions " + sessions);
      site.connect("serveFiles: true");
      RunHandle build = tenant.build(space.build(), "clusterName: " + site.name);
      Path wheel = build.enlargeWheel(MEBIBYTES);
      String url = build.status().result().url();
      Sandbox.eventually("the new size")
          .until(
              () ->
                  Curl.get(url, "--head")
                      .headers()
                      .contains("Content-Length: " + (MEBIBYTES << 20)));
      for (int i = 0; i < 4; i++) {
        stalled.add(LinkClient.ask(url));
      }
      assertThat(stalled).extracting(LinkClient::status).containsOnly(200);

      site.job("true").awaitSuccess();
      assertThat(Curl.get(url).file()).hasSameBinaryContentAs(wheel);
      Path part = Curl.get(url, "--range", "0-999").file();
      for (LinkClient client : stalled) {
        client.close();
      }
      assertThat(Curl.into(part, url, "--continue-at", "-").file()).hasSameBinaryContentAs(wheel);

      try (RandomAccessFile file = new RandomAccessFile(wheel.toFile(), "rw")) {
        file.writeLong(0);
      }
      Curl changed = Curl.get(url);
      assertThat(changed.exit()).as("a partial file").isEqualTo(18);
      assertThat(Curl.get(url, "--range", Files.size(changed.file()) + "-").body(409))
          .contains("SHA-256");
      Curl.get(url).body(409);
      Files.setLastModifiedTime(wheel, FileTime.fromMillis(0));
      Curl.get(url, "--range", "-10").body(409);
      Files.delete(wheel);
      Curl.get(url).body(410);
      assertThat(site.node.logged("Accepted publickey")).isOne();
    } finally {
      for (LinkClient client : stalled) {
        client.close();
      }
    }
  }

  private void assertWrongLinksAreUnknown(String url, String other) {
    String run = url.replaceFirst("log\\z", "");
    String otherPath = URI.create(other).getPath();
    for (String wrong :
        List.of(
            run,
            run + "job.sh",
            run + "log/",
            run + "../../../.." + otherPath,
            run + "%2e%2e/log",
            run + "..%2flog",
            run + "log%00",
            run + "%zz",
            url + "?file=/etc/passwd",
            url + "?step=../..",
            url + "?index=%",
            url.replace(token(url), token(other)),
            url.replace(token(url), "-"),
            url.replace("/jobs/", "/builds/"),
            url.replace("/jobs/", "/x/../jobs/"),
            URI.create(url).resolve("/").toString())) {
      assertThat(Curl.get(wrong).body(404)).doesNotContain(token(url));
    }
    Curl.get(url, "--request", "DELETE").body(404);
  }

  /** Leaves the run without a log. */
  private void assertNoLinkIsFollowed(String url, Path log) throws IOException {
    Path other = Sandbox.write(space.root().resolve("other").resolve(log.getFileName()), PRIVATE);
    Files.delete(log);
    Files.createSymbolicLink(log, other);
    assertThat(Curl.get(url).body(403)).doesNotContain(PRIVATE);
    Files.delete(log);
    Files.createLink(log, other);
    assertThat(Curl.get(url).body(403)).doesNotContain(PRIVATE);
    Files.delete(log);
    Files.move(log.getParent(), space.root().resolve("moved"));
    Files.createSymbolicLink(log.getParent(), other.getParent());
    assertThat(Curl.get(url).body(403)).doesNotContain(PRIVATE);
    Files.delete(log.getParent());
  }

  private static String token(String url) {
    return Link.in(url).orElseThrow().token();
  }
}
