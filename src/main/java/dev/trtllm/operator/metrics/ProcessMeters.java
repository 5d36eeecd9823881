package dev.trtllm.operator.metrics;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.config.MeterFilter;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** The meters that every replica exports, whether or not it leads. */
public final class ProcessMeters {
  /** Micrometer's names for these break Prometheus's conventions. */
  private static final Set<String> MISNAMED =
      Set.of("process.cpu.time", "system.cpu.count", "jvm.buffer.count");

  private ProcessMeters() {}

  public static void register(MeterRegistry registry, BooleanSupplier leading) {
    registry
        .config()
        .meterFilter(MeterFilter.deny(meter -> MISNAMED.contains(meter.getName())))
        .meterFilter(new Described());
    Stream.of(
            new JvmMemoryMetrics(),
            new JvmThreadMetrics(),
            new ProcessorMetrics(),
            new UptimeMetrics(),
            new FileDescriptorMetrics())
        .forEach(binder -> binder.bindTo(registry));
    Gauge.builder("trtllm.operator.leader", () -> leading.getAsBoolean() ? 1 : 0)
        .description("Whether this replica is the one that reconciles")
        .register(registry);
  }

  /** The SDK gives its meters no help text, which promtool objects to. */
  private static final class Described implements MeterFilter {
    @Override
    public Meter.Id map(Meter.Id meter) {
      return meter.getDescription() != null
          ? meter
          : new Meter.Id(
              meter.getName(),
              Tags.of(meter.getTagsAsIterable()),
              meter.getBaseUnit(),
              "The operator SDK's " + meter.getName().replaceAll("[._]", " ") + ", by controller",
              meter.getType());
    }
  }
}
