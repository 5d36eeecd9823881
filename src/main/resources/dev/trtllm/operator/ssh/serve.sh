#!/bin/bash
# Answers requests until the connection ends. A request is a count and that many words, each ended
# by NUL. It runs only once it has arrived whole. A reply is: MARK stdout MARK status stderr MARK.
set +a +e +f +u +x +C +o pipefail
unset TMOUT
exec >&8 4>&8 8>&- 2>/dev/null

next() { LC_ALL=C IFS= read -r -d '' trtllm_word <&7 || exit; }

next
trtllm_mark=$trtllm_word
printf %s "$trtllm_mark"
while next; do
  trtllm_words=()
  for ((trtllm_left = trtllm_word; trtllm_left > 0; trtllm_left--)); do
    next
    trtllm_words+=("$trtllm_word")
  done
  if [[ ${trtllm_words[0]} == define ]]; then
    eval "${trtllm_words[1]}"
    continue
  fi
  printf %s "$trtllm_mark"
  trtllm_errors=$({ "${trtllm_words[@]}" >&4; } 2>&1 7<&-)
  printf '%s%s %s%s' "$trtllm_mark" "$?" "$trtllm_errors" "$trtllm_mark"
done
