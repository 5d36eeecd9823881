package dev.trtllm.operator.attempt;

import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What to look at while a job lives.
 *
 * @param tasks an array's indices, or null for a single job
 * @param logs file names, in which {@code %j %A %a %N} stand as they do for sbatch
 * @param follow whether to read the log as it grows, rather than only after a failure
 */
public record WatchSpec(
    @Nullable Indices tasks, List<String> logs, boolean follow, Supplier<LogReader> reader) {}
