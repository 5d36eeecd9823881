#!/bin/bash
# Runs a bash script in a container. Arguments: options of docker run, then the script.
# The engine starts containers outside the job, so the job's limits and its end are brought to it.
# shellcheck disable=SC2154
options=("${@:1:$#-1}") script=${*: -1}
name=trtllm-$SLURM_JOB_ID-${SLURM_RESTART_COUNT:-0}-${SLURM_PROCID:-0}

fail() {
  echo "trtllm-operator: $2" >&2
  printf 'failure=%s\nproblem=%s\n' "$1" "$2" >>"$directory/outputs"
  exit 1
}

pull_image() (
  user='' password=''
  while IFS= read -r -d '' key && IFS= read -r -d '' value; do
    case $key in
      TRTLLM_REGISTRY_USER) user=$value ;;
      TRTLLM_REGISTRY_PASSWORD) password=$value ;;
    esac
  done < <(cat -- "$directory/secrets" 2>/dev/null)
  if [[ -n $password ]]; then
    export DOCKER_CONFIG=$directory/.$name
    trap 'rm -rf -- "$DOCKER_CONFIG"' EXIT
    trtllm_open_docker_login "$registry" "$user" "$password" &&
      mkdir -p -- "$DOCKER_CONFIG" && ln -sf /dev/fd/7 "$DOCKER_CONFIG/config.json" || exit
  fi
  docker pull "$image"
)

answer=$(docker ps --quiet 2>&1) ||
  fail ContainerStartFailed "Docker does not work on $SLURMD_NODENAME: ${answer%%$'\n'*}"
# Without internet, the image comes from a file, which keeps its id but no digest.
if [[ -n $saved_id ]]; then
  image=$saved_id pull=Never
  docker image inspect "$image" >/dev/null 2>&1 || docker load --input "$saved_file" || exit
fi
if [[ $pull == Always ]] || ! docker image inspect "$image" >/dev/null 2>&1; then
  [[ $pull != Never ]] ||
    fail ImageNotFound "The image $image is not on $SLURMD_NODENAME, and pullPolicy is Never."
  # Attempted even without internet, as the registry or a mirror of it may be on the site.
  { answer=$(pull_image 2>&1 >&4); } 4>&1
  status=$?
  [[ -z $answer ]] || echo "$answer" >&2
  if ((status != 0)) && [[ -n $offline && $answer =~ dial\ tcp|[Tt]imeout|deadline\ exceeded|connection\ re ]]; then
    fail ImageNotFound "Docker cannot pull $image on $SLURMD_NODENAME, which has no internet (the SlurmCluster has offline: true). Set container.runtime to Enroot or Apptainer, which import on the transfer nodes, or use an image that is on the nodes or in a registry of the site."
  fi
  ((status == 0)) || exit "$status"
fi
# Docker would create a missing directory, owned by root.
for ((i = 0; i < ${#options[@]}; i++)); do
  source=${options[i + 1]%%:*}
  [[ ${options[i]} != --volume || -e $source ]] ||
    fail MountNotFound "$source does not exist on $SLURMD_NODENAME."
done

cpus=${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}
memory=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * cpus))}
((memory == 0)) || options+=(--memory "${memory}m")
# Indices in CUDA_VISIBLE_DEVICES count within the job's cgroup, but the engine counts the node's.
case ${CUDA_VISIBLE_DEVICES-} in
  GPU-* | MIG-*) gpus=$CUDA_VISIBLE_DEVICES ;;
  *) gpus=${SLURM_STEP_GPUS:-${SLURM_JOB_GPUS-}} ;;
esac
if [[ -n $gpus ]]; then
  options+=(--gpus "\"device=$gpus\"")
else
  options+=(--env NVIDIA_VISIBLE_DEVICES=void)
fi
# The image has no entry for this user, and programs ask for a name and a home.
USER=$(id -un) LOGNAME=$USER
export USER LOGNAME
options+=(--env USER --env LOGNAME --env HOME=/tmp)
for group in $(id -G); do
  options+=(--group-add "$group")
done
for variable in $(compgen -e); do
  [[ ! $variable =~ ^(SLURM|TRTLLM_|MASTER_|PET_|NODE_RANK$) ]] || options+=(--env "$variable")
done

# If Slurm kills us outright, the container's input ends, and it takes that as its own end.
# shellcheck disable=SC2016
lifeline='exec 3<&0 </dev/null; { cat <&3; kill -KILL $$; } >/dev/null 2>&1 & exec bash "$0" 3<&-'
exec 3< <(trap '' HUP INT USR1 USR2 TERM && while kill -0 $$; do sleep 1; done 2>/dev/null)

# Half of the time that Slurm allows is the program's, and half is for removing the container.
# shellcheck disable=SC2317,SC2329
stop() {
  local allowed
  allowed=$(timeout 2 scontrol show config 2>/dev/null | sed -n 's/^KillWait *= \([0-9]*\).*/\1/p')
  docker stop --time $((${allowed:-30} / 2 - 1 > 0 ? ${allowed:-30} / 2 - 1 : 0)) "$name" >/dev/null 2>&1
}

signalled=''
trap 'signalled=yes; stop' TERM
trap 'signalled=yes' HUP INT USR1 USR2
trap 'docker rm --force "$name" >/dev/null 2>&1' EXIT
docker run --rm --init --interactive --name "$name" --user "$(id -u):$(id -g)" \
  --network host --ipc host --ulimit memlock=-1 --ulimit stack=67108864 --cpus "$cpus" \
  "${options[@]}" --entrypoint bash "$image" -c "$lifeline" "$script" <&3 &
while
  signalled=''
  wait $!
  status=$?
  [[ -n $signalled ]]
do :; done
exit "$status"
