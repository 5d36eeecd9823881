#!/bin/bash
# Runs in a login shell, where `module` exists. The new shell keeps the environment, but none of
# the profile's aliases, traps and options.
# shellcheck disable=SC2154
eval "$trtllm_setup"
exec "$BASH" --noprofile --norc -c "$trtllm_serve" trtllm-operator
