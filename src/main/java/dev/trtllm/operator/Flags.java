package dev.trtllm.operator;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;

/** The operator's command line. */
@Command(
    name = "trtllm-operator",
    mixinStandardHelpOptions = true,
    sortOptions = false,
    showDefaultValues = true,
    usageHelpWidth = 100,
    versionProvider = Flags.Version.class,
    description = "Runs TrtllmBuilds and SlurmJobs on Slurm clusters, for the current kubeconfig.",
    footer = {
      "",
      "Each flag has an environment variable, which the flag overrides: for --log-format it is",
      "TRTLLM_OPERATOR_LOG_FORMAT. JAVA_OPTS goes to the JVM."
    })
final class Flags {
  @Option(
      names = "--metrics-bind-address",
      paramLabel = "[HOST]:PORT",
      defaultValue = ":8080",
      converter = Address.class,
      description = "Where to serve /metrics, /healthz and /readyz.")
  InetSocketAddress metricsAddress = new InetSocketAddress(8080);

  @Option(
      names = "--files-bind-address",
      paramLabel = "[HOST]:PORT",
      converter = Address.class,
      showDefaultValue = Visibility.NEVER,
      description = "Where to serve the links to logs and wheels. Without this, there are none.")
  @Nullable InetSocketAddress filesAddress;

  @Option(
      names = "--files-url",
      paramLabel = "URL",
      converter = Url.class,
      showDefaultValue = Visibility.NEVER,
      description = "What those links begin with. Without this, the address of this process.")
  @Nullable String filesUrl;

  @Option(
      names = "--files-service",
      paramLabel = "NAMESPACE/NAME",
      converter = Service.class,
      showDefaultValue = Visibility.NEVER,
      description = "A Service whose port named files leads there, for the plugin to use.")
  @Nullable String filesService;

  @Option(
      names = "--channel-delay-seconds",
      paramLabel = "N",
      defaultValue = "20",
      converter = Seconds.class,
      description = "How long a channel waits for further tests before it moves to a good build.")
  Duration channelDelay = Duration.ZERO;

  @Option(
      names = "--namespaces",
      paramLabel = "NAME",
      split = ",",
      converter = Name.class,
      showDefaultValue = Visibility.NEVER,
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

  @Option(
      names = "--leader-elect",
      // A plain switch would invert what its variable says.
      arity = "0..1",
      fallbackValue = "true",
      paramLabel = "BOOL",
      showDefaultValue = Visibility.NEVER,
      description = "Act only while holding a Lease, so that several replicas can run.")
  boolean leaderElect;

  @Option(
      names = "--lease-namespace",
      paramLabel = "NAME",
      converter = Name.class,
      showDefaultValue = Visibility.NEVER,
      description = "The Lease's namespace. Without this, the pod's or the kubeconfig's.")
  @Nullable String leaseNamespace;

  @Option(
      names = "--lease-name",
      paramLabel = "NAME",
      defaultValue = "trtllm-operator",
      converter = Name.class,
      description = "The Lease's name.")
  String leaseName = "";

  @Option(
      names = "--lease-seconds",
      paramLabel = "N",
      defaultValue = "15",
      converter = Seconds.class,
      description = "How long after the leader's last sign of life another replica takes over.")
  Duration leaseDuration = Duration.ZERO;

  @Option(
      names = "--log-format",
      paramLabel = "FORMAT",
      defaultValue = "text",
      description = "text or json.")
  Logging.Format logFormat = Logging.Format.TEXT;

  @Option(
      names = "--log-level",
      paramLabel = "LEVEL",
      defaultValue = "info",
      description = "debug, info, warn or error.")
  Logging.Threshold logLevel = Logging.Threshold.INFO;

  /** A parser that fills in these flags, from the environment where the arguments are silent. */
  CommandLine parser(Map<String, String> environment) {
    return new CommandLine(this)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setOverwrittenOptionsAllowed(true)
        .setDefaultValueProvider(
            argument -> {
              OptionSpec option = (OptionSpec) argument;
              String value = environment.getOrDefault(variable(option), "");
              return value.isEmpty() || option.usageHelp() || option.versionHelp() ? null : value;
            });
  }

  /** What is wrong, and where the value came from if it was not typed. */
  static String explain(ParameterException e, Map<String, String> environment) {
    ArgSpec argument = e.getArgSpec();
    return e.getMessage()
        + (argument != null && environment.containsKey(variable(argument))
            ? "\nNote that " + variable(argument) + " is set."
            : "")
        + "\nSee --help.";
  }

  private static String variable(ArgSpec argument) {
    String flag = ((OptionSpec) argument).longestName().substring("--".length());
    return "TRTLLM_OPERATOR_" + flag.toUpperCase(Locale.ROOT).replace('-', '_');
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {
        "trtllm-operator " + Flags.class.getPackage().getImplementationVersion()
      };
    }
  }

  static final class Name implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      if (!text.matches("[a-z0-9]([-.a-z0-9]{0,61}[a-z0-9])?")) {
        throw new TypeConversionException(
            "'" + text + "' is not a Kubernetes name, in lower case, such as team-a");
      }
      return text;
    }
  }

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

  static final class Url implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      if (!text.matches("https?://([\\w.-]+|\\[[0-9A-Fa-f:.]+])(:\\d{1,5})?(/[\\w.~:-]+)*/?")) {
        throw new TypeConversionException(
            "'" + text + "' is not an address such as https://wheels.example.org");
      }
      return text.replaceFirst("/\\z", "");
    }
  }

  static final class Service implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      if (!text.matches("[a-z0-9-]{1,63}/[a-z0-9-]{1,63}")) {
        throw new TypeConversionException(
            "'"
                + text
                + "' is not a namespace and a name such as trtllm-operator/trtllm-operator-files");
      }
      return text;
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
