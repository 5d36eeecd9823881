package dev.trtllm.operator.jobs;

import dev.trtllm.operator.slurm.Slurm;

/** One lane's way to a cluster: what it is called, its Slurm, and its shared storage. */
public record Cluster(String name, boolean accounting, Slurm slurm, WorkDir files) {}
