package dev.trtllm.operator;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderCallbacks;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectionConfigBuilder;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElector;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaderElectionRecord;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;
import java.io.Closeable;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This replica's claim on the Lease. It is not the SDK's election, which lets a deposed leader go
 * on reconciling and never hands the Lease back.
 */
final class Leadership implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Leadership.class);

  private final String identity;
  private final CountDownLatch elected = new CountDownLatch(1);
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "lease"));
  private final KubernetesClient client;
  private final Duration renewDeadline;
  private final Runnable onLoss;
  private final LeaseLock lease;
  private final LeaderElector elector;
  private volatile Future<?> campaign = new CompletableFuture<>();
  private volatile Future<?> expiry = new CompletableFuture<>();
  private volatile String holder = "";
  private volatile boolean closed;

  /**
   * Prepares a claim.
   *
   * @param filesAddress where this replica serves files, which the Lease then tells the others
   * @param onLoss must stop all work at once: the next leader may be about to start
   */
  Leadership(
      KubernetesClient client,
      String namespace,
      String name,
      Duration duration,
      @Nullable String filesAddress,
      Runnable onLoss) {
    this.identity =
        System.getenv().getOrDefault("HOSTNAME", "operator")
            + "_"
            + UUID.randomUUID()
            + (filesAddress == null ? "" : "@" + filesAddress);
    this.client = client;
    this.renewDeadline = duration.multipliedBy(2).dividedBy(3);
    this.onLoss = onLoss;
    this.lease = new TimedLease(namespace, name);
    this.elector =
        client
            .leaderElector()
            .withConfig(
                new LeaderElectionConfigBuilder()
                    .withName(name)
                    .withLock(lease)
                    .withLeaseDuration(duration)
                    .withRenewDeadline(renewDeadline)
                    .withRetryPeriod(renewDeadline.dividedBy(5))
                    .withLeaderCallbacks(
                        new LeaderCallbacks(elected::countDown, this::lose, this::announce))
                    .build())
            .build();
  }

  void campaign() {
    try {
      // The elector would retry a missing right for ever, and in silence.
      lease.get(client);
    } catch (KubernetesClientException e) {
      throw new CannotStart(
          "Cannot read %s. Leader election needs get, create and patch on it: %s"
              .formatted(lease.describe(), e.getMessage()));
    }
    campaign = elector.start();
  }

  /** Where the leader serves files, as HOST:PORT. */
  Optional<String> leadersFilesAddress() {
    return Optional.of(holder)
        .filter(text -> text.contains("@"))
        .map(text -> text.replaceFirst(".*@", ""));
  }

  void awaitElection() throws InterruptedException {
    elected.await();
  }

  /** Hands the Lease back, so that the next replica need not wait for it to run out. */
  @Override
  public void close() {
    closed = true;
    campaign.cancel(false);
    try {
      if (elected.getCount() == 0) {
        elector.release();
      }
    } catch (KubernetesClientException e) {
      LOG.warn("Could not hand back {}: {}", lease.describe(), e.getMessage());
    }
    timer.shutdownNow();
  }

  private void announce(String leader) {
    holder = requireNonNullElse(leader, "");
    if (leader != null && !leader.isEmpty()) {
      LOG.info(leader.equals(identity) ? "Leading as {}" : "Standing by; the leader is {}", leader);
    }
  }

  private void lose() {
    if (!closed) {
      LOG.error("Lost {}; exiting, so that only its new holder acts", lease.describe());
      onLoss.run();
    }
  }

  /** The elector looks at its deadline only between requests, and a request can hang. */
  private final class TimedLease extends LeaseLock {
    TimedLease(String namespace, String name) {
      super(namespace, name, Leadership.this.identity);
    }

    @Override
    public synchronized void create(KubernetesClient api, LeaderElectionRecord claim) {
      renew(() -> super.create(api, claim));
    }

    @Override
    public synchronized void update(KubernetesClient api, LeaderElectionRecord claim) {
      renew(() -> super.update(api, claim));
    }

    private void renew(Runnable write) {
      long deadline = System.nanoTime() + renewDeadline.toNanos();
      write.run();
      expiry.cancel(false);
      expiry =
          timer.schedule(Leadership.this::lose, deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
    }
  }
}
