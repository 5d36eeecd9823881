#!/bin/bash
# Asks for the GPU driver only in a job that has GPUs: elsewhere the node may have none.
exec apptainer exec ${SLURM_GPUS_ON_NODE:+--nv} "$@"
