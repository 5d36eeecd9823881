package dev.trtllm.operator.tracker;

import dev.trtllm.operator.remote.WorkDir;
import dev.trtllm.operator.slurm.Slurm;

/** One lane's way to a cluster: what it is called, its Slurm, and its shared storage. */
public record ClusterClient(String name, boolean accounting, Slurm slurm, WorkDir files) {}
