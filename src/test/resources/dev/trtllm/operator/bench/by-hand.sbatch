#!/bin/bash
#SBATCH --cpus-per-task=4 --mem=24G --time=1:00:00
# by-hand.sbatch IMAGE COMPILERS TEST_ARGUMENT...: builds, installs and tests the checkout that it is submitted from.
# The build's own environment has the requirements already, so the wheel goes into that.
# shellcheck disable=SC2016
srun --container-image="$1" --container-mounts="${PWD%/*}:${PWD%/*}" --container-workdir="$PWD" bash -ec '
  export HOME=${PWD%/*}/home CCACHE_DIR=${PWD%/*}/ccache
  python3 scripts/build_wheel.py --use_ccache -a 100-real -j "$1"
  PATH=$(echo "$PWD"/.venv-*/bin):$PATH
  python3 -m pip install --force-reinstall --no-deps build/tensorrt_llm-*.whl
  python3 tests/check.py "${@:2}"' bash "${@:2}"
echo "Exit status: $?"
