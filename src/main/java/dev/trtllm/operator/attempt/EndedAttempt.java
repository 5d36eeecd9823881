package dev.trtllm.operator.attempt;

import org.jspecify.annotations.Nullable;

/**
 * What is still owed to an attempt whose end is on record, or that was given up. It comes from the
 * stored resource, so that a new process takes it up again.
 *
 * @param id null if no job is on record
 * @param secrets whether a secrets file may be left
 * @param usage whether to ask accounting what the job used
 */
public record EndedAttempt(
    String directory, String cluster, @Nullable String id, boolean secrets, boolean usage) {}
