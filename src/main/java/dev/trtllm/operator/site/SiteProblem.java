package dev.trtllm.operator.site;

/**
 * Why a site cannot be used, and what to do. Some trouble passes by itself; some needs a person.
 */
public record SiteProblem(String reason, String message, boolean needsPerson) {}
