#!/bin/bash
# both: signals=USR1\nHUP\nINT\nQUIT\n35\nTERM\nUSR2\n
exec 3<> <(:)
for order in '--full USR1' '--full HUP' '--full INT' '--full QUIT' '--full 35' '--batch TERM' '--batch USR2'; do
  signal=${order#* }
  # shellcheck disable=SC2064
  trap "echo $signal >>signals; echo >&3" "$signal"
  (trap '' "$signal"; exec scancel "${order% *}" --signal="$signal" "$SLURM_JOB_ID")
  read -r -u 3
done
