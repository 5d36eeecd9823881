#!/bin/bash
# A stand-in for Slurm, as functions for a profile. It takes one job, and runs it when released.

sbatch() {
  echo "${*: -1}" >"$HOME/script"
  echo 'PENDING JobHeldUser' >"$HOME/state"
  echo 7
}

scontrol() {
  local script state=COMPLETED
  if [[ $1 == release ]]; then
    script=$(<"$HOME/script")
    SLURM_JOB_ID=7 bash "$script" >"${script%/*}/slurm.log" 2>&1 || state=FAILED
    echo "$state None" >"$HOME/state"
  else
    printf '%s\n' 'ClusterName = stand-in' 'SLURM_VERSION = 22.05.8'
  fi
}

squeue() {
  local state reason
  printf '%s|~|' NODES ARRAY_JOB_ID ARRAY_TASK_ID STATE SUBMIT START END EXIT RESTARTS NODELIST REASON JOBID
  echo COMMAND
  [[ -e $HOME/state ]] || return 0
  read -r state reason <"$HOME/state"
  printf '%s|~|' 1 7 N/A "$state" 1000 1010 1070 0 0 node1 "$reason" 7
  cat "$HOME/script"
}

scancel() { false; }

export -f sbatch scontrol squeue scancel
