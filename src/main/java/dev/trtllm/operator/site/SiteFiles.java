package dev.trtllm.operator.site;

import dev.trtllm.operator.remote.ServedFiles;
import dev.trtllm.operator.slurm.Slurm;
import dev.trtllm.operator.ssh.Shell;

/**
 * A logged-in site, for work that no run waits for. All of it goes through a shell of its own.
 *
 * @param slurmName Slurm's own name for the cluster
 */
public record SiteFiles(ServedFiles served, Shell shell, Slurm slurm, String slurmName) {}
