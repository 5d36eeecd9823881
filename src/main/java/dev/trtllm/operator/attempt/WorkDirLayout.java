package dev.trtllm.operator.attempt;

import java.util.Locale;

/** Every path under workDir. Users have files at these, so none may change. */
public record WorkDirLayout(String root) {
  /** In an attempt's directory: where a job with no workingDir starts, apart from our files. */
  public static final String OWN_WORKING_DIR = "work";

  public String runs() {
    return root + "/runs";
  }

  /** A run's name can have 253 characters, and a file name 255 in all. */
  public String run(String namespace, String name, String id) {
    return runs()
        + "/"
        + namespace
        + "/"
        + name.substring(0, Math.min(200, name.length()))
        + "-"
        + id;
  }

  public static String attempt(String run, String step, int number) {
    return run + "/" + step.toLowerCase(Locale.ROOT) + "-" + number;
  }

  /** Where the jobs of one SlurmCluster announce their start and end. */
  public String markers(String namespace, String cluster) {
    return root + "/markers/" + namespace + "/" + cluster;
  }

  public String images() {
    return root + "/images";
  }

  /**
   * An empty file whose time says when a run of this namespace last asked for an imported image.
   */
  public String imageUse(String namespace, String imageFile) {
    return root + "/uses/" + namespace + imageFile.substring(imageFile.lastIndexOf('/'));
  }

  public String gitMirrors() {
    return root + "/git";
  }

  public String checkouts() {
    return root + "/checkouts";
  }

  /** While a file in here names a checkout, that checkout is not pruned. */
  public String pins() {
    return checkouts() + "/.pins";
  }

  public String wheelIndex() {
    return root + "/wheels";
  }

  /** What is known of the wheels whose binaries other builds may use. */
  public String donors() {
    return root + "/donors";
  }

  /** Checkouts that keep their build directory from one compile to the next. */
  public String warmTrees() {
    return root + "/trees";
  }

  public String ccache() {
    return root + "/ccache";
  }

  /** The caches of pip and of CMake's clones. */
  public String downloads() {
    return root + "/downloads";
  }

  /** An archive for each unfinished build whose compile has no internet. */
  public String prepared() {
    return root + "/prepared";
  }

  /** Installed wheels, and the requirements that they share. */
  public String installs() {
    return root + "/installs";
  }

  /** Where the build with this run's directory installs its wheel. */
  public String installation(String run) {
    return installs() + "/packages" + run.substring(runs().length());
  }

  /** The {@link #installs} that holds an installation, which may be under another workDir. */
  public static String installsOf(String installation) {
    return installation.replaceFirst("/packages/[^/]+/[^/]+\\z", "");
  }

  /** For jobs on nodes that have no scratchDir. */
  public String scratch() {
    return root + "/scratch";
  }
}
