#!/bin/bash
# Lists, measures and removes what is in workDir. Arguments: the operation, workDir, then the
# operation's own. Paths start at workDir, and no link below it is followed.
export LC_ALL=C
cd -P -- "$2" || exit 1
root=${PWD%/}

enter() {
  cd -P -- "$root/$1" 2>/dev/null && [[ $PWD == "$root/$1" ]]
}

# Each record is a word, then further fields after spaces, ended by NUL. Arguments: a directory, then
# what to pass to find.
list_in() {
  local directory=$1
  shift
  if enter "$directory"; then
    find . -mindepth 1 "$@" -printf "entry %y %U %Ts %Cs $directory/%P\0target %l\0" && printf 'listed %s\0' "$directory"
  elif [[ -d $root/$directory && -x $root/$directory ]]; then
    printf 'link %s\0' "$directory"
  elif [[ -e $root/$directory ]]; then
    echo "$root/$directory: Permission denied" >&2 && return 1
  fi
}

list_offers() {
  ! enter "$1" || find . -mindepth "$2" -maxdepth "$2" -type f -name "$3" ! -path '*/.*' \
    -exec grep -HE '^(wheel|commit)=' -- {} + | sed "s|^\./|offer $1/|" | tr '\n' '\0'
}

# Arguments: the namespace, and the account or nothing for this one.
list() {
  local directory
  printf 'account %s\0now %s\0' "$(id -u -- "${2:-$UID}" 2>/dev/null || echo "$UID")" "$(date +%s)"
  for directory in runs "runs/$1" images installs/requirements installs/partial wheels; do
    list_in "$directory" -maxdepth 1 -ignore_readdir_race || return
  done
  list_in uses -maxdepth 2 -ignore_readdir_race && list_in donors -maxdepth 2 -ignore_readdir_race &&
    list_in installs/packages -maxdepth 2 -ignore_readdir_race || return
  # Of every namespace, as they share their requirements.
  ! enter installs/packages || find . -ignore_readdir_race -mindepth 3 -maxdepth 3 -name requirements -type l \
    -printf 'entry %y %U %Ts %Cs installs/packages/%P\0target %l\0' || return
  list_offers wheels 1 '*'
  list_offers donors 3 outputs
  printf 'end\0'
}

# Arguments: the directory of runs, then some of them.
inspect() {
  enter "$1" || return
  shift
  printf 'now %s\0' "$(date +%s)"
  find "${@/#/./}" -maxdepth 3 -printf '%H %Ts\n' 2>/dev/null |
    awk '$2 > newest[$1] { newest[$1] = $2 } END { for (run in newest) print "modified", run, newest[run] }' | tr '\n' '\0'
  find "${@/#/./}" -mindepth 1 -maxdepth 1 -printf 'top %H %f\0'
  find "${@/#/./}" -mindepth 2 -maxdepth 2 \( -name attempt -o -name receipt -o -name starts \) -printf 'attempt %H %P\0'
  find "${@/#/./}" -mindepth 2 -maxdepth 2 -name attempt -type f -exec grep -H '^cluster=' -- {} + |
    sed -E 's|^(\./[^/]*)/.*:cluster=|cluster \1 |' | tr '\n' '\0'
  printf 'end\0'
}

# Prints the KiB of each path, without what it shares with an earlier one.
measure() {
  printf '%s\0' "$@" | nice du -0 -k -s -x --files0-from=- 2>/dev/null
  printf 'end\0'
}

exists() {
  [[ -e $1 || -L $1 ]]
}

# Puts another prefix on the last part of each path, and says which have it now and which have failed.
# In one directory a rename is atomic. Arguments: the old prefix, the new one, the paths.
rename() {
  local old=$1 new=$2 path name
  shift 2
  for path; do
    name=${path##*/}
    if enter "${path%/*}" && { ! exists "$old$name" || { ! exists "$new$name" && mv -T -- "$old$name" "$new$name"; }; }; then
      ! exists "$new$name" || printf 'renamed %s\0' "$path"
    else
      printf 'failed %s\0' "$path"
    fi
  done
}

delete_some() {
  [[ -L $1 || ! -d $1 ]] || nice find "$1" -xdev -mindepth 1 -delete -print | head -n "$2" | wc -l
}

# Arguments: a namespace, a SlurmCluster, a run's directory.
record_removal() {
  local record=$root/removed/$1/$2
  [[ ! -L $root/removed && ! -L ${record%/*} && ! -L $record ]] || { echo "$record lies behind a link" >&2 && return 1; }
  # On a full quota an earlier line can be torn, and NFS reports a failed write only when the file is closed.
  mkdir -p -- "${record%/*}" && { printf '\n%s\n' "$3" | cat >>"$record"; } && grep -qxF -- "$3" "$record"
}

# Deletes some of what has been given up. Prints how many files, and "more" if any are left. A run goes
# on record before its last trace does. Arguments: the path, the most files, and for a run its
# namespace and SlurmCluster.
purge() {
  local name=./${1##*/} count more
  [[ $name == ./.removing-* ]] && enter "${1%/*}" || return
  exists "$name" || { echo 0 && return; }
  count=$(delete_some "$name" "$2" 2>/dev/null)
  if ((count < $2)) && [[ -d $name && ! -L $name ]]; then
    # Never a file's mode, which its other names share.
    find "$name" -xdev -type d ! -perm -u=rwx -exec chmod u+rwx -- {} \; 2>/dev/null
    more=$(delete_some "$name" $(($2 - count)))
    count=$((count + more))
  fi
  ((count < $2)) || { echo "$count more" && return; }
  [[ -z ${3-} ]] || record_removal "$3" "$4" "${name#./.removing-*-}" || return
  rm -df -- "$name" && echo $((count + 1))
}

"$1" "${@:3}"
