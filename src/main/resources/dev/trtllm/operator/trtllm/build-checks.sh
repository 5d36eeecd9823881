#!/bin/bash
# What keeps a wheel true to its source and its spec. For task.sh and cmake.sh, in the checkout.
# shellcheck disable=SC2154

# Fails if CMake has left a requested architecture out. Argument: the build directory.
trtllm_check_architectures() {
  local trtllm_found
  trtllm_found=$(python3 -I "$trtllm_directory/cuda_targets.py" "$1" "${trtllm_architectures[@]}")
  case $? in
    0) trtllm_report cudaTargets "$trtllm_found" ;;
    3)
      trtllm_report hint "Use a revision of TensorRT-LLM that has that architecture, or change build.cudaArchitectures."
      trtllm_fail UnsupportedArchitecture "$trtllm_found"
      ;;
    *) trtllm_say "cannot tell from $1 which GPU architectures are compiled, so they are not checked" ;;
  esac
}

# setuptools never removes a file from its staging directories. Their parent also holds users' wheels.
trtllm_remove_staging() {
  local trtllm_staging=${TRTLLM_WHEEL_STAGING_DIR:-${trtllm_root:+$trtllm_root/wheel-staging}} trtllm_project=.
  [[ -z $trtllm_out_of_tree ]] || trtllm_project=$trtllm_root/package
  for trtllm_staging in "$trtllm_project" ${trtllm_staging:+"$trtllm_staging"}; do
    rm -rf -- "$trtllm_staging"/build/{lib,bdist}.linux-* "$trtllm_staging"/build/scripts-3.* \
      "$trtllm_staging/tensorrt_llm.egg-info/SOURCES.txt" || exit
  done
}

# build_wheel.py writes these after the compile, but leaves what an earlier build wrote and this one does not.
trtllm_remove_generated() {
  local trtllm_path trtllm_stubs=()
  [[ -n $trtllm_keep_stubs ]] || trtllm_stubs=(tensorrt_llm/{bindings,bindings.pyi,*_cpp_tllm.pyi,*_agent_binding.pyi})
  for trtllm_path in tensorrt_llm/{include,deep_ep,deep_gemm,flash_mla} "${trtllm_stubs[@]}" \
    tensorrt_llm/{bindings.*,*_cpp_tllm.*,*_agent_binding*}.so 3rdparty/nccl_extensions/nccl; do
    [[ -e $trtllm_path && -z $(git ls-files -- "$trtllm_path" 2>/dev/null) ]] || continue
    if [[ -z $trtllm_out_of_tree ]]; then
      rm -rf -- "$trtllm_path" || exit
    # An out-of-tree build would copy them and not write them again, so they only move until it has ended.
    elif ! mkdir -p -- ".trtllm-moved/${trtllm_path%/*}" || ! mv -T -- "$trtllm_path" ".trtllm-moved/$trtllm_path"; then
      trtllm_report hint "Remove what that build generated, as \`git clean -dfX tensorrt_llm\` does, or let the build write to the checkout."
      trtllm_fail PermissionDenied "$PWD/$trtllm_path is from an earlier build, and would get into the wheel."
    fi
  done
}

trtllm_restore_generated() {
  local trtllm_path
  [[ -d .trtllm-moved ]] || return 0
  for trtllm_path in .trtllm-moved/{tensorrt_llm,3rdparty/nccl_extensions}/*; do
    [[ ! -e $trtllm_path || -e ${trtllm_path#*/} ]] || mv -T -- "$trtllm_path" "${trtllm_path#*/}" || exit
  done
  rm -rf -- .trtllm-moved
}
