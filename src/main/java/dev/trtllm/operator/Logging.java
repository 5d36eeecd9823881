package dev.trtllm.operator;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.OutputStreamAppender;
import java.util.Map;
import net.logstash.logback.encoder.LogstashEncoder;
import net.logstash.logback.fieldnames.LogstashFieldNames;
import org.slf4j.LoggerFactory;

/** Applies the logging flags to what logback.xml has set up. */
final class Logging {
  /** The keys of the logging context that a JSON line carries, and their names there. */
  private static final Map<String, String> CONTEXT =
      Map.of(
          "resource.kind", "kind",
          "resource.namespace", "namespace",
          "resource.name", "name",
          "jobId", "jobId");

  enum Format {
    TEXT,
    JSON
  }

  enum Threshold {
    DEBUG,
    INFO,
    WARN,
    ERROR
  }

  private Logging() {}

  static void configure(Format format, Threshold threshold) {
    LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
    // Ours only: at debug level, the Kubernetes client could print a Secret.
    context.getLogger(Logging.class.getPackageName()).setLevel(Level.toLevel(threshold.name()));
    if (format == Format.JSON) {
      OutputStreamAppender<ILoggingEvent> console =
          (OutputStreamAppender<ILoggingEvent>)
              context.getLogger(Logger.ROOT_LOGGER_NAME).getAppender("console");
      console.setEncoder(json(context));
    }
  }

  private static LogstashEncoder json(LoggerContext context) {
    LogstashEncoder encoder = new LogstashEncoder();
    LogstashFieldNames names = encoder.getFieldNames();
    names.setTimestamp("time");
    names.setLogger("logger");
    names.setThread("thread");
    names.setStackTrace("stackTrace");
    names.setVersion(LogstashFieldNames.IGNORE_FIELD_INDICATOR);
    names.setLevelValue(LogstashFieldNames.IGNORE_FIELD_INDICATOR);
    CONTEXT.forEach(
        (key, field) -> {
          encoder.addIncludeMdcKeyName(key);
          encoder.addMdcKeyFieldName(key + "=" + field);
        });
    encoder.setContext(context);
    encoder.start();
    return encoder;
  }
}
