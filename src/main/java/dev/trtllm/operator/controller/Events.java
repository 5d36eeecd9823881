package dev.trtllm.operator.controller;

import dev.trtllm.operator.text.Printable;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.github.bucket4j.Bucket;
import io.javaoperatorsdk.operator.processing.MDCUtils;
import java.io.Closeable;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records Events in the background. They are a courtesy, so none may delay or fail a reconcile. */
final class Events implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Events.class);
  private static final String COMPONENT = "trtllm-operator";

  private final KubernetesClient client;

  /** In a burst, statuses go first: there are two Events for each job that is submitted. */
  private final Bucket pace =
      Bucket.builder()
          .addLimit(limit -> limit.capacity(50).refillGreedy(10, Duration.ofSeconds(1)))
          .build();

  private final ExecutorService normal = writer("events");

  /** Warnings are few, and must not wait behind someone else's burst. */
  private final ExecutorService warnings = writer("warnings");

  /** One thing that happened. */
  record Notice(boolean warning, String reason, String message) {}

  Events(KubernetesClient client) {
    this.client = client;
  }

  void record(HasMetadata about, Notice notice) {
    // The SDK clears this context when it handles an event on our thread, as it may after a write.
    MDCUtils.addResourceInfo(about);
    LOG.info("{}: {}", notice.reason(), notice.message());
    ObjectMeta meta = about.getMetadata();
    String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    io.fabric8.kubernetes.api.model.Event event =
        new EventBuilder()
            .withNewMetadata()
            .withNamespace(meta.getNamespace())
            // kubectl lists the Events of one second by name.
            .withName(
                meta.getName()
                        .substring(0, Math.min(200, meta.getName().length()))
                        .replaceFirst("[.-]+\\z", "")
                    + "."
                    + Long.toHexString(ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now())))
            .endMetadata()
            .withNewInvolvedObject()
            .withApiVersion(about.getApiVersion())
            .withKind(about.getKind())
            .withNamespace(meta.getNamespace())
            .withName(meta.getName())
            .withUid(meta.getUid())
            .endInvolvedObject()
            .withType(notice.warning() ? "Warning" : "Normal")
            .withReason(notice.reason())
            .withMessage(Printable.clip(notice.message(), 1024))
            .withFirstTimestamp(now)
            .withLastTimestamp(now)
            .withCount(1)
            .withNewSource(COMPONENT, null)
            .withReportingComponent(COMPONENT)
            .build();
    (notice.warning() ? warnings : normal)
        .execute(
            () -> {
              try {
                if (!notice.warning()) {
                  pace.asBlocking().consume(1);
                }
                client.resource(event).create();
              } catch (KubernetesClientException e) {
                LOG.debug("Could not record an Event", e);
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
              }
            });
  }

  @Override
  public void close() {
    normal.shutdownNow();
    warnings.shutdownNow();
  }

  private static ExecutorService writer(String name) {
    return new ThreadPoolExecutor(
        1,
        1,
        0,
        TimeUnit.SECONDS,
        new LinkedBlockingQueue<>(5000),
        task -> new Thread(task, name),
        new ThreadPoolExecutor.DiscardOldestPolicy());
  }
}
