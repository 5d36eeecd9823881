#!/bin/sh
# Holds the build halfway until a test creates the file that MINIATURE_GATE names.
if [ -n "${MINIATURE_GATE-}" ] && [ ! -e "$MINIATURE_GATE" ]; then
  echo "Waiting for $MINIATURE_GATE"
  until [ -e "$MINIATURE_GATE" ]; do
    sleep 0.1
  done
fi
