package dev.trtllm.operator;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The operator's command line. */
@Command(
    name = "trtllm-operator",
    mixinStandardHelpOptions = true,
    sortOptions = false,
    showDefaultValues = true,
    description = "Runs TrtllmBuilds and SlurmJobs on Slurm clusters, for the current kubeconfig.")
final class Flags {
  @Option(
      names = "--metrics-bind-address",
      paramLabel = "[HOST]:PORT",
      defaultValue = ":8080",
      converter = Address.class,
      description = "Where to serve /metrics, /healthz and /readyz.")
  InetSocketAddress metricsAddress = new InetSocketAddress(8080);

  @Option(
      names = "--namespaces",
      paramLabel = "NAME",
      split = ",",
      description = "The namespaces to watch. Without this, all.")
  Set<String> namespaces = new TreeSet<>();

  @Option(
      names = "--slurm-timeout-seconds",
      paramLabel = "N",
      defaultValue = "60",
      converter = Seconds.class,
      description = "How long one Slurm command may take.")
  Duration slurmTimeout = Duration.ZERO;

  @Option(
      names = "--file-lag-seconds",
      paramLabel = "N",
      defaultValue = "120",
      converter = Seconds.class,
      description = "How long shared storage and accounting may take to show how a job ended.")
  Duration fileLag = Duration.ZERO;

  static final class Address implements ITypeConverter<InetSocketAddress> {
    @Override
    public InetSocketAddress convert(String text) {
      Matcher address = Pattern.compile("\\[?(.*?)]?:(\\d{1,5})").matcher(text);
      if (!address.matches() || Integer.parseInt(address.group(2)) > 65535) {
        throw new TypeConversionException(
            "'" + text + "' is not an address such as :8080 or 127.0.0.1:9090");
      }
      int port = Integer.parseInt(address.group(2));
      return address.group(1).isEmpty()
          ? new InetSocketAddress(port)
          : new InetSocketAddress(address.group(1), port);
    }
  }

  static final class Seconds implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      if (!text.matches("[1-9]\\d{0,5}")) {
        throw new TypeConversionException("'" + text + "' is not a number of seconds such as 60");
      }
      return Duration.ofSeconds(Long.parseLong(text));
    }
  }
}
