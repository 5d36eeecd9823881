package dev.trtllm.operator;

import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;

/** Runs the operator until it is told to stop. */
public final class Main {
  private static final Logger LOG = LoggerFactory.getLogger(Main.class);

  private Main() {}

  public static void main(String[] args) {
    Flags flags = new Flags();
    CommandLine command = new CommandLine(flags);
    try {
      if (CommandLine.printHelpIfRequested(command.parseArgs(args))) {
        return;
      }
    } catch (CommandLine.ParameterException e) {
      System.err.println(e.getMessage() + "\nSee --help.");
      System.exit(CommandLine.ExitCode.USAGE);
    }
    try {
      Application application = new Application(new KubernetesClientBuilder().build(), flags);
      application.start();
      Runtime.getRuntime().addShutdownHook(new Thread(application::close, "shutdown"));
      LOG.info("Started; metrics are on port {}", application.metricsPort());
    } catch (IOException | RuntimeException e) {
      LOG.error(
          "Cannot start. Check that the kubeconfig leads to an API server, that crds/ is applied,"
              + " and that {} is free.",
          flags.metricsAddress,
          e);
      System.exit(1);
    }
  }
}
