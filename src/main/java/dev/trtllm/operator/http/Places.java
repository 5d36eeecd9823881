package dev.trtllm.operator.http;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Bounds the answers of one kind that are under way, so that one namespace cannot take them all.
 */
final class Places {
  static final int FOR_A_NAMESPACE = 24;
  static final int IN_ALL = 2 * FOR_A_NAMESPACE;

  private final List<String> taken = new ArrayList<>();

  synchronized void take(String namespace) throws Rejection {
    if (taken.size() >= IN_ALL || Collections.frequency(taken, namespace) >= FOR_A_NAMESPACE) {
      throw Rejection.later("The operator is serving as many of these as it may.");
    }
    taken.add(namespace);
  }

  synchronized void release(String namespace) {
    taken.remove(namespace);
  }
}
