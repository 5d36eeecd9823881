#!/bin/bash
# Prints a port at which this job's ranks can meet. Jobs that start together differ by their ids.
# The range ends below torchrun's own 29400 and 29500, and the ports that the kernel hands out.
trtllm_free_port() {
  local offset=$SLURM_JOB_ID port hex tried
  for ((tried = 0; tried < 20; tried++, offset += 1009)); do
    port=$((20000 + offset % 9000))
    printf -v hex %04X "$port"
    grep -qsE "^ *[0-9]+: [0-9A-F]+:$hex " /proc/net/tcp /proc/net/tcp6 || break
  done
  echo "$port"
}
