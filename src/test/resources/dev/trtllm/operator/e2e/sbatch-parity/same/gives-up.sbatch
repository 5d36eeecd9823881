#!/bin/bash
# both: JobState=CANCELLED
# both: ExitCode=0:15
# excerpt: the data set is not mounted
echo 'the data set is not mounted' >&2
scancel "$SLURM_JOB_ID" &
exec sleep 600
