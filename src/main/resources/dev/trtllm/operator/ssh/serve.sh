#!/bin/bash
# Answers requests until the connection ends. A request is the lengths of its words, a NUL, and the
# words. It runs only once it has arrived whole. A reply is: MARK stdout MARK status stderr MARK.
set +a +e +f +u +x +C +o pipefail
unset TMOUT
exec >&8 4>&8 8>&- 2>/dev/null

# Unless told a length with -N, which came in 4.1, bash makes a system call for each byte.
trtllm_count=-N
((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 401)) || trtllm_count=-n

trtllm_next() {
  local LC_ALL=C IFS=' ' lengths length word
  trtllm_words=()
  read -r -d '' -a lengths <&7 || exit
  for length in "${lengths[@]}"; do
    word=''
    ((length == 0)) || IFS='' read -r -d '' "$trtllm_count" "$length" word <&7 || exit
    trtllm_words+=("$word")
  done
}

trtllm_run() {
  local errors
  errors=$({ "$@" >&4; } 2>&1 7<&-)
  printf '%s%s %s' "$trtllm_mark" "$?" "$errors"
}

IFS= read -r -d '' trtllm_mark <&7 || exit
printf %s "$trtllm_mark"
while trtllm_next; do
  if [[ ${trtllm_words[0]} == define ]]; then
    eval "${trtllm_words[1]}"
    continue
  fi
  printf %s "$trtllm_mark"
  case ${trtllm_words[0]} in
  trtllm_start | trtllm_poll | trtllm_kill) "${trtllm_words[@]}" ;;
  *) trtllm_run "${trtllm_words[@]}" ;;
  esac
  printf %s "$trtllm_mark"
done
