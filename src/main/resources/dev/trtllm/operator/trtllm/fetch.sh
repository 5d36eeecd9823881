#!/bin/bash
# Leaves a checkout of one commit in workDir/checkouts, and prunes those that no run needs.
# shellcheck disable=SC2154
trtllm_make_scratch
trtllm_export "${trtllm_env[@]}"
checkouts=$trtllm_checkouts pins=${trtllm_pin%/*}
unpinned_to_keep=5

export LC_ALL=C GIT_TERMINAL_PROMPT=0 GIT_LFS_SKIP_SMUDGE=1
settings=(-c gc.auto=0 -c maintenance.auto=false -c advice.detachedHead=false -c init.defaultBranch=main)
# A new hard link changes that time, and git would then read each file again.
settings+=(-c core.trustctime=false)
if [[ -n ${TRTLLM_GIT_TOKEN-}${TRTLLM_GIT_PASSWORD-} && $trtllm_url =~ ^(https?://)([^/@]*@)?([^/]+) ]]; then
  # For this server only, since a submodule can name any. The helper reads the environment.
  # shellcheck disable=SC2016
  settings+=(-c credential.helper= -c "credential.${BASH_REMATCH[1]}${BASH_REMATCH[3]}.helper="'!f() {
    printf "username=%s\npassword=%s\n" "${TRTLLM_GIT_USER:-x-access-token}" "${TRTLLM_GIT_TOKEN:-$TRTLLM_GIT_PASSWORD}"; }; f')
fi
from_secret=''
if [[ -n ${TRTLLM_GIT_KEY-} ]]; then
  (umask 077 && printf '%s\n' "$TRTLLM_GIT_KEY" >"$TRTLLM_SCRATCH/key")
  from_secret+=" -o IdentitiesOnly=yes -i $TRTLLM_SCRATCH/key"
fi
if [[ -n ${TRTLLM_GIT_KNOWN_HOSTS-} ]]; then
  printf '%s\n' "$TRTLLM_GIT_KNOWN_HOSTS" >"$TRTLLM_SCRATCH/known_hosts"
  from_secret+=" -o StrictHostKeyChecking=yes -o UserKnownHostsFile=$TRTLLM_SCRATCH/known_hosts"
fi
if [[ -n $from_secret && ${GIT_SSH_COMMAND-} =~ ^(([A-Za-z0-9_./-]*/)?ssh)(\ .*)$ ]]; then
  # ssh takes the first value of each option, so the Secret wins, and a jump host or the like stays.
  GIT_SSH_COMMAND="${BASH_REMATCH[1]} -o BatchMode=yes$from_secret${BASH_REMATCH[3]}"
elif [[ -n $from_secret || -z ${GIT_SSH_COMMAND-} ]]; then
  GIT_SSH_COMMAND="ssh -o BatchMode=yes$from_secret"
fi
export GIT_SSH_COMMAND

git() { command git "${settings[@]}" "$@"; }

name_of() {
  local last=${1##*[/:]}
  last=${last%.git}
  echo "${last//[^A-Za-z0-9_.-]/-}-$(printf %s "$1" | sha256sum | head -c 12)"
}

# Brings a revision of a URL into its mirror. Sets mirror and commit.
fetch() {
  local url=$1 revision=$2 incoming=refs/incoming/$SLURM_JOB_ID protocols=https:http:ssh:git
  # A repository from the network must not pull this account's own files in as a submodule.
  [[ $trtllm_url != file:* ]] || protocols+=:file
  mirror=$trtllm_mirrors/$(name_of "$url").git
  mkdir -p -- "$mirror" || exit
  # Where locks work, twenty first fetches download once. Where they do not, git copes.
  exec 9>>"$mirror/fetch.lock" && flock 9 2>/dev/null
  git init --quiet --bare "$mirror" || exit
  if GIT_ALLOW_PROTOCOL=$protocols git -C "$mirror" fetch --quiet --no-tags -- "$url" "+$revision:$incoming" 2>"$TRTLLM_SCRATCH/errors"; then
    revision=$incoming
  elif grep -qE "find remote ref|not our ref|unadvertised object" "$TRTLLM_SCRATCH/errors"; then
    # A server gives out neither an abbreviated commit nor, if it is old, any commit by its id.
    [[ $revision =~ ^[0-9a-f]{4,64}$ ]] || trtllm_fail SourceNotFound "$url has no revision $revision."
    GIT_ALLOW_PROTOCOL=$protocols git -C "$mirror" fetch --quiet --no-tags --prune -- "$url" \
      '+refs/heads/*:refs/upstream/heads/*' '+refs/tags/*:refs/upstream/tags/*' || exit
  else
    cat -- "$TRTLLM_SCRATCH/errors" >&2
    exit 1
  fi
  commit=$(git -C "$mirror" rev-parse --quiet --verify "$revision^{commit}") ||
    trtllm_fail SourceNotFound "$url has no commit $2."
  # A ref for each commit tells the server what we have, which keeps the next fetch small.
  git -C "$mirror" update-ref "refs/fetched/$commit" "$commit" || exit
  git -C "$mirror" update-ref -d "$incoming"
  exec 9>&-
}

pull_lfs() {
  local url=$1 directory=$2
  git -C "$directory" grep --quiet -e filter=lfs "$commit" -- '.gitattributes' '*/.gitattributes' || return 0
  git lfs version >/dev/null 2>&1 ||
    trtllm_fail GitLfsMissing "$url uses Git LFS, and there is no git-lfs on $SLURMD_NODENAME."
  # A link rather than lfs.storage, which a file:// remote would take for its own store.
  mkdir -p -- "$mirror/lfs" && rm -rf -- "$directory/.git/lfs" &&
    ln -s -- "$mirror/lfs" "$directory/.git/lfs" &&
    git -C "$directory" lfs install --local --skip-repo >/dev/null &&
    GIT_LFS_SKIP_SMUDGE=0 git -C "$directory" lfs pull && rm -- "$directory/.git/lfs"
}

# Checks out the last fetched commit of a URL, complete and with no ties to the mirror.
check_out() {
  local url=$1 directory=$2 key path module_url module_commit
  git init --quiet "$directory" && git -C "$directory" remote add -- origin "$url" &&
    GIT_ALLOW_PROTOCOL='file' git -C "$directory" fetch --quiet --depth 1 "file://$mirror" "refs/fetched/$commit" &&
    git -C "$directory" checkout --quiet --detach "$commit" || exit

  pull_lfs "$url" "$directory" || exit

  [[ -f $directory/.gitmodules ]] || return 0
  git -C "$directory" submodule --quiet init || exit
  while IFS= read -r -u 8 key && IFS= read -r -u 8 -d '' path; do
    module_commit=$(git -C "$directory" ls-tree "$commit" -- "$path" | awk '$2 == "commit" { print $3 }')
    module_url=$(git -C "$directory" config "${key%.path}.url")
    [[ -n $module_commit && -n $module_url ]] || continue
    (fetch "$module_url" "$module_commit" && check_out "$module_url" "$directory/$path") || exit
  done 8< <(git -C "$directory" config --null --file .gitmodules --get-regexp '^submodule\..*\.path$')
}

# Makes $partial from hard links to the checkout that was used last, so that only the files that differ
# are written. That is safe because git replaces a file, and never writes into it.
check_out_nearby() {
  local nearby differences
  # shellcheck disable=SC2012
  nearby=$(ls -td -- "${checkout%-*}"-* 2>/dev/null | head -n 1)
  # Each generation inherits the objects of all before it.
  [[ -n $nearby && $(wc -l <"$nearby/.git/shallow") -lt 50 ]] &&
    differences=$(git -C "$mirror" diff-tree -r --ignore-submodules=none "${nearby##*-}" "$commit") &&
    ! grep -qE '^:(160000|[0-7]+ 160000)|\.(gitattributes|gitmodules)"?$' <<<"$differences" || return
  touch -c -- "$nearby"
  cp -al -- "$nearby" "$partial" &&
    GIT_ALLOW_PROTOCOL='file' git -C "$partial" fetch --quiet --depth 1 --no-recurse-submodules "file://$mirror" "refs/fetched/$commit" &&
    git -C "$partial" checkout --quiet --force --detach --no-recurse-submodules "$commit" && git -C "$partial" clean -qfdx
}

prune() {
  local pinned name kept=0
  # A pin outlives its run only if the operator was away at its end.
  find "$pins" -type f -mtime +30 -delete
  find "$checkouts" -mindepth 1 -maxdepth 1 -name '.partial-*' -mtime +1 -exec rm -rf -- {} +
  # shellcheck disable=SC2012
  ls -t -- "$checkouts" | while read -r name; do
    pinned=$(cat -- "$pins"/* 2>/dev/null)
    if [[ $pinned != *"$name"* ]] && ((++kept > unpinned_to_keep)); then
      mv -T -- "$checkouts/$name" "$partial" && rm -rf -- "$partial"
    fi
  done
}

# A requeued job keeps to the commit that its earlier start resolved.
resolved=$(sed -n 's/^commit=//p' "$trtllm_directory/outputs" | head -n 1)
: >"$trtllm_directory/outputs"
fetch "$trtllm_url" "${resolved:-$trtllm_revision}"
trtllm_report commit "$commit"
trtllm_say "$trtllm_revision is $commit"

checkout=$checkouts/$(name_of "$trtllm_url")-$commit
partial=$checkouts/.partial-$SLURM_JOB_ID
mkdir -p -- "$pins" && echo "${checkout##*/}" >"$trtllm_pin" || exit
trap 'rm -rf -- "$partial"; trtllm_remove_scratch' EXIT
if [[ ! -d $checkout ]]; then
  rm -rf -- "$partial"
  if check_out_nearby 2>/dev/null; then
    pull_lfs "$trtllm_url" "$partial" || exit
  else
    rm -rf -- "$partial"
    check_out "$trtllm_url" "$partial"
  fi
  # If another job was quicker, its checkout is as good.
  mv -T -- "$partial" "$checkout" 2>/dev/null || [[ -d $checkout ]] || exit
  rm -rf -- "$partial"
fi
touch -- "$checkout"
prune
trtllm_record_changes "$checkout" "$trtllm_directory/changes" || exit
trtllm_report changes "$trtllm_directory/changes"
trtllm_report source "$checkout"
