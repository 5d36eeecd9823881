package dev.trtllm.operator.controller;

import dev.trtllm.operator.kube.Secrets;
import dev.trtllm.operator.site.Sites;
import java.util.concurrent.CountDownLatch;

/**
 * What the reconcilers have in common.
 *
 * @param cachesFull opens once every informer has synced, before which a resource could seem absent
 */
record ReconcilerServices(
    Sites sites,
    RunIndex runs,
    Clusters clusters,
    RunLocks locks,
    ReconcileLimiter slots,
    Secrets secrets,
    Events events,
    Listener listener,
    CountDownLatch cachesFull) {}
