#!/bin/bash
# Builds share a fetched checkout, so a patch never goes into it. What a build changes is kept in a
# directory of its own, which has:
#   manifest   every file of the patched tree, as `git ls-files --stage -z` lists them
#   removed    the checkout's files that the patch removes or replaces, each ended by NUL
#   files/     the files that it adds or replaces
# shellcheck disable=SC2154

# Makes such a directory, from the attempt's patch if it has one. Arguments: the checkout, the directory.
trtllm_record_changes() (
  local changes=$2 work=$TRTLLM_SCRATCH/changes modes path filter
  rm -rf -- "$changes" "$work" && mkdir -p -- "$changes/files" "$work/objects" && cd -- "$1" || exit
  export LC_ALL=C GIT_INDEX_FILE=$work/index GIT_OBJECT_DIRECTORY=$work/objects
  export GIT_ALTERNATE_OBJECT_DIRECTORIES=$1/.git/objects
  git -c core.splitIndex=false read-tree HEAD || exit
  [[ -z $trtllm_patch_sha256 ]] || trtllm_apply_to_index "$work"

  git diff-index --cached --raw -z --no-renames --ignore-submodules=none HEAD >"$work/changed" || exit
  while IFS= read -r -d '' modes && IFS= read -r -d '' path; do
    [[ ! $modes =~ ^:(160000|[0-7]+\ 160000) ]] ||
      trtllm_refuse_patch "The patch changes the submodule $path." "Commit and push that change, and build that commit."
    [[ $modes == *A ]] || printf '%s\0' "$path" >&3 || exit
    [[ $modes == *D ]] || printf '%s\0' "$path" >&4 || exit
  done <"$work/changed" 3>"$changes/removed" 4>"$work/written" || exit
  git check-attr --cached -z --stdin filter <"$work/written" >"$work/filters" || exit
  while IFS= read -r -d '' path && read -r -d '' _ && read -r -d '' filter; do
    [[ $filter != lfs ]] ||
      trtllm_refuse_patch "The patch changes $path, which is in Git LFS." "Commit and push that file, and build that commit."
  done <"$work/filters"
  git checkout-index -z --stdin --prefix="$changes/files/" <"$work/written" &&
    git ls-files --stage -z >"$changes/manifest"
)

# Sets trtllm_changes, in the first job of a build that needed no Fetch.
trtllm_require_changes() {
  [[ -z $trtllm_changes ]] || return 0
  type -P git >/dev/null || trtllm_fail CommandNotFound "There is no git on $SLURMD_NODENAME."
  trtllm_changes=$trtllm_directory/changes
  trtllm_record_changes "$trtllm_source" "$trtllm_changes" || exit
  trtllm_report changes "$trtllm_changes"
}

# Argument: a directory for temporary files.
trtllm_apply_to_index() {
  local misfits
  base64 --decode <"$trtllm_directory/patch.gz.base64" | gzip --decompress >"$1/patch" || exit
  [[ $(sha256sum <"$1/patch") == "$trtllm_patch_sha256 "* ]] ||
    trtllm_refuse_patch "The copy of the patch in $trtllm_directory is damaged." "Run the build again."
  git -c core.splitIndex=false -c apply.ignoreWhitespace=no apply --cached --whitespace=nowarn "$1/patch" 2>"$1/errors" && return
  ! grep -qE '(No space left on device|Disk quota exceeded)$' "$1/errors" || trtllm_fail DiskFull "There is no room for the patch in $1."
  # Git's other messages quote the patch, which is from a Secret.
  misfits=$(sed -nE 's/^error: (.*): (patch does not apply|already exists in index|does not exist in index|wrong type)$/\1/p' "$1/errors" |
    uniq | head -n 5 | paste -sd ,)
  [[ -n $misfits ]] || trtllm_refuse_patch "Git cannot read the patch, or will not write the paths in it." \
    "Make it with \`git diff --binary COMMIT | gzip\`, and check it with \`git apply --check\`."
  trtllm_refuse_patch "The patch does not apply to commit $(git rev-parse --short=12 HEAD), in ${misfits//,/, }." \
    "Set source.git.revision to the commit that the patch was made from."
}

trtllm_refuse_patch() {
  trtllm_report hint "$2"
  trtllm_fail InvalidPatch "$1"
}

# Copies the patched tree. Arguments: the checkout, its changes or nothing, the new directory, and
# any names at the top to leave out.
trtllm_copy_source() (
  local changes=$2 target=$3 name names=()
  mkdir -p -- "$target" && cd -- "$1" || exit
  shift 3
  shopt -s dotglob nullglob
  for name in *; do
    [[ " $* " == *" $name "* ]] || names+=("$name")
  done
  cp -a -- "${names[@]}" "$target" && cd -- "$target" || exit
  [[ -n $changes ]] || exit 0
  xargs -0r rm -f -- <"$changes/removed" || exit
  # As in git, a directory goes with its last file. A file may be about to take its name.
  xargs -0r dirname -z -- <"$changes/removed" | xargs -0r rmdir -p -- 2>/dev/null
  cp -RPT --preserve=mode -- "$changes/files" . && rm -rf -- "$@"
)
