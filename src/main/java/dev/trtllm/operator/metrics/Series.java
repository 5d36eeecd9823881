package dev.trtllm.operator.metrics;

import dev.trtllm.operator.site.Sites;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Makes meters with one SlurmCluster's labels, and removes them together. */
final class Series {
  private final MeterRegistry registry;
  private final Tags tags;
  private final Set<Meter> meters = ConcurrentHashMap.newKeySet();

  Series(MeterRegistry registry, Sites.Key cluster) {
    this.registry = registry;
    this.tags = Tags.of("namespace", cluster.namespace(), "slurm_cluster", cluster.name());
  }

  Counter counter(String name, String help, String... labels) {
    return kept(Counter.builder(name).description(help).tags(tags.and(labels)).register(registry));
  }

  Timer histogram(String name, String help, Duration[] buckets, String... labels) {
    return kept(
        Timer.builder(name)
            .description(help)
            .tags(tags.and(labels))
            .serviceLevelObjectives(buckets)
            .register(registry));
  }

  Gauge gauge(String name, String help, Supplier<Number> value, String... labels) {
    return kept(
        Gauge.builder(name, value).description(help).tags(tags.and(labels)).register(registry));
  }

  void remove(Meter meter) {
    meters.remove(meter);
    registry.remove(meter);
  }

  void removeAll() {
    List.copyOf(meters).forEach(this::remove);
  }

  private <M extends Meter> M kept(M meter) {
    meters.add(meter);
    return meter;
  }
}
