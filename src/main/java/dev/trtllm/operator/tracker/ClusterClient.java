package dev.trtllm.operator.tracker;

import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.Slurm;

/** How one thread reaches a cluster: its name, its Slurm, and its shared storage. */
public record ClusterClient(String name, boolean accounting, Slurm slurm, WorkDir files) {}
