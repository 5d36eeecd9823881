#!/bin/bash
# Functions for the part of Prepare and Compile that runs in the container. Both must give
# build_wheel.py the same paths and flags, or CMake would configure again.
# shellcheck disable=SC2154,SC2034

# Sets the environment, trtllm_arguments, trtllm_root and trtllm_build_directory.
trtllm_set_up() {
  cd -P -- "$TRTLLM_SOURCE" || exit
  # A container's /tmp is memory. The build writes to the home directory, and empties a cache there.
  export TMPDIR=$TRTLLM_SCRATCH/tmp TRTLLM_DG_CACHE_DIR=$TRTLLM_SCRATCH/deep-gemm PYTHONUNBUFFERED=1
  if [[ -n $trtllm_own_home ]]; then
    export HOME=$TRTLLM_SCRATCH/home
    mkdir -p -- "$HOME"
  fi
  unset NINJA_STATUS
  export PIP_CACHE_DIR=$trtllm_downloads/pip TRTLLM_FETCHCONTENT_CACHE=$trtllm_downloads/3rdparty
  # Configuring compiles UCXX, with a compiler for every CPU of the node whatever -j says.
  export PARALLEL_LEVEL=$TRTLLM_COMPILE_JOBS

  # With paths made relative, the cache serves other checkouts and other jobs' scratch directories.
  local trtllm_base=$PWD
  if [[ -n $trtllm_scratch_flag ]]; then
    trtllm_arguments+=("$trtllm_scratch_flag" "$TRTLLM_SCRATCH/build")
    trtllm_base=/
    case $trtllm_scratch_flag in
      --build_root) trtllm_root=$TRTLLM_SCRATCH/build ;;
      *) trtllm_build_directory=$TRTLLM_SCRATCH/build ;;
    esac
  fi
  if [[ -n $trtllm_ccache ]]; then
    export CCACHE_DIR=$trtllm_ccache CCACHE_MAXSIZE=50G CCACHE_BASEDIR=$trtllm_base CCACHE_NOHASHDIR=1
    export CCACHE_COMPILERCHECK=content CCACHE_TEMPDIR=$TMPDIR CCACHE_STATSLOG=$TRTLLM_SCRATCH/ccache.log
  fi
  trtllm_export "${trtllm_env[@]}"
  unset TRTLLM_REGISTRY_USER TRTLLM_REGISTRY_PASSWORD
  if [[ -n $trtllm_ccache ]]; then
    if (trtllm_export_withheld; type -P ccache >/dev/null); then
      trtllm_arguments+=(--use_ccache)
    else
      trtllm_say "there is no ccache here, so this build does without"
    fi
  fi

  [[ -n $trtllm_root || -z $trtllm_knows_root ]] || trtllm_root=${TRTLLM_BUILD_ROOT-}
  if [[ -z $trtllm_build_directory ]]; then
    trtllm_build_directory=cpp/build$trtllm_build_suffix
    [[ -z $trtllm_root ]] || trtllm_build_directory=$trtllm_root/cpp-build$trtllm_build_suffix${trtllm_out_of_tree:+-oot}
  fi

  # With -p, bash does not read the image's BASH_ENV once more.
  trtllm_cmake=$TRTLLM_SCRATCH/bin/cmake
  mkdir -p -- "${trtllm_cmake%/*}" &&
    printf '#!%s -p\nsource %q\n' "$BASH" "$trtllm_directory/cmake.sh" >"$trtllm_cmake" &&
    chmod +x -- "$trtllm_cmake" || exit
}

# Runs build_wheel.py with these arguments too, and sets trtllm_status.
trtllm_build_wheel() {
  trtllm_arguments+=("$@" -j "$TRTLLM_COMPILE_JOBS" --dist_dir "$trtllm_directory/dist")
  trtllm_say "python3 scripts/build_wheel.py ${trtllm_arguments[*]}"
  (
    trtllm_export_withheld
    PATH=${trtllm_cmake%/*}:$PATH
    exec python3 scripts/build_wheel.py "${trtllm_arguments[@]}"
  ) </dev/null
  trtllm_status=$?
}

# Changes when a file that configuring reads is edited, added or removed. Builds write the others.
trtllm_configure_inputs() {
  find cpp 3rdparty tensorrt_llm/version.py \( -path 'cpp/build*' -o -path 'cpp/kernels/fmha_v2/generated' \
    -o -path 'cpp/kernels/fmha_v2/temp' -o -path 'cpp/kernels/fmha_v2/obj' -o -path '3rdparty/fmha_sm100' \
    -o -path '3rdparty/nccl_extensions' -o -name '.?*' -o -name __pycache__ -o -name CMakeUserPresets.json \) -prune \
    -o -type f -printf '%p %s %T@\n' 2>/dev/null | LC_ALL=C sort | cksum
}
