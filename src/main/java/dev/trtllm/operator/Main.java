package dev.trtllm.operator;

import dev.trtllm.operator.kube.UnknownValueHandler;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;

/** Runs the operator until it is told to stop. */
public final class Main {
  private static final Logger LOG = LoggerFactory.getLogger(Main.class);

  private Main() {}

  public static void main(String[] args) throws InterruptedException {
    Flags flags = new Flags();
    try {
      if (CommandLine.printHelpIfRequested(flags.parser(System.getenv()).parseArgs(args))) {
        return;
      }
    } catch (CommandLine.ParameterException e) {
      System.err.println(Flags.explain(e, System.getenv()));
      System.exit(CommandLine.ExitCode.USAGE);
    }
    Logging.configure(flags.logFormat, flags.logLevel);
    try {
      run(flags);
    } catch (CannotStart e) {
      LOG.error("Cannot start. {}", e.getMessage());
      System.exit(1);
    } catch (RuntimeException e) {
      LOG.error("Cannot start.", e);
      System.exit(1);
    }
  }

  private static void run(Flags flags) throws InterruptedException {
    // Halting skips the orderly stop, during which a deposed leader would still act.
    Application application =
        new Application(
            new KubernetesClientBuilder()
                .withKubernetesSerialization(UnknownValueHandler.serialization())
                .build(),
            flags,
            () -> Runtime.getRuntime().halt(1));
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  application.close();
                  LOG.info("Stopped; Slurm jobs go on, and the next operator adopts them");
                },
                "shutdown"));
    application.run(
        () ->
            LOG.info(
                "Started; metrics are on port {}{}",
                application.metricsPort(),
                application.filesAddress().map(", and files at %s"::formatted).orElse("")));
  }
}
