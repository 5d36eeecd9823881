package dev.trtllm.operator.tracker;

import java.time.Duration;

/**
 * How much we may ask of one cluster.
 *
 * @param fileLag how long shared storage and accounting may take to show what a job did
 */
public record Limits(int maxJobs, int submitsPerMinute, Duration queuePoll, Duration fileLag) {}
