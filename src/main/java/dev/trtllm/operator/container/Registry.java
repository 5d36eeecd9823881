package dev.trtllm.operator.container;

import dev.trtllm.operator.text.Script;

/** Shell functions with which a job logs in to an image's registry and reads its tags. */
public final class Registry {
  private static final Script CLIENT = Script.load(Registry.class, "registry.sh");
  private static final Script NEWEST_TAG = Script.load(Registry.class, "newest-tag.sh");

  /** Defines {@code trtllm_open_private_file}, for a login that a tool takes only from a file. */
  static final Script PRIVATE_FILE = Script.load(Registry.class, "private-file.sh");

  private Registry() {}

  public static Script functions(ImageReference image) {
    return new Script(
        CLIENT
            .bind()
            .set("trtllm_registry", image.apiAddress())
            .set("trtllm_repository", image.apiRepository())
            .set("trtllm_version", image.tagOrDigest())
            .include(NEWEST_TAG)
            .text());
  }
}
