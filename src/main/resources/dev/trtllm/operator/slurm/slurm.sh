#!/bin/bash
# Runs one Slurm command, bounded in time and free of the account's own preferences.
# Arguments: seconds, directory, a count and that many files to create on success, the command.
seconds=$1 directory=$2 records=("${@:4:$3}")
shift $((3 + $3))

unset SLURM_CLUSTERS SLURM_EXIT_ERROR
if [[ $1 == sbatch ]]; then
  # The job inherits this environment, so only what would defeat tracking goes. Sites set
  # SBATCH_ACCOUNT and the like on purpose.
  unset SBATCH_WAIT SBATCH_CLUSTERS SBATCH_ARRAY_INX SBATCH_OUTPUT SBATCH_ERROR
else
  unset "${!SQUEUE_@}" "${!SACCT_@}" "${!SINFO_@}" "${!SCANCEL_@}" "${!SCONTROL_@}"
  export LC_ALL=C SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0
fi

# Each task of an array repeats the whole sbatch line. This keeps only its last word, the script,
# leaves that out where it repeats, and stops at 8 MiB. JobRows reads the result.
shorten_history() {
  awk -F '[|]~[|]' -v OFS='|~|' '
    size > 8388608 { if (!cut++) print "trtllm-history-cut"; next }
    NF >= 10 {
      count = split($NF, words, " ")
      script = words[count]
      $0 = $1 OFS $2 OFS $3 OFS $4 OFS $5 OFS $6 OFS $7 OFS $8 OFS $9 OFS (script == last ? "^" : script)
      last = script
    }
    { size += length($0) + 1; print }'
}
is_history=''
[[ $1 != sacct || ${!#} != --format=*,SubmitLine ]] || is_history=1

cd -- "$directory" 2>/dev/null || { echo "cannot enter the working directory $directory" >&2 && exit 1; }
if type -P timeout >/dev/null && ! declare -F -- "$1" >/dev/null; then
  set -- timeout -k 2 "$seconds" "$@"
  ((${#records[@]})) || [[ $is_history ]] || exec "$@" 4>&-
fi
if [[ $is_history ]]; then
  set -o pipefail
  { "$@" | shorten_history; } 4>&-
  exit
fi
"$@" 4>&- || exit
for record in "${records[@]}"; do
  : >"$record"
done
# Slurm did as asked, even if a full disk kept that from the record.
exit 0
