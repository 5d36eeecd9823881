package dev.trtllm.operator.controller;

import dev.trtllm.operator.kube.Secrets;
import dev.trtllm.operator.link.StatusLinks;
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
    StatusLinks links,
    ChannelSync channels,
    Removals removals,
    CountDownLatch cachesFull) {}
