package dev.trtllm.operator.tracker;

/** How far the removal of an attempt's secrets file has come, from best to worst. */
public enum SecretsRemoval {
  DONE,
  /** It was attempted, and will be again. */
  FAILING,
  PENDING
}
