# As upstream, the compile itself runs pip, which downloads a build backend into an isolated environment.
FetchContent_MakeAvailable(ucxx)
add_custom_command(
  OUTPUT wheel.stamp
  COMMAND "${Python_EXECUTABLE}" -m pip wheel --no-deps --wheel-dir dist "${ucxx_SOURCE_DIR}/python"
  COMMAND "${CMAKE_COMMAND}" -E touch wheel.stamp
  VERBATIM)
add_custom_target(nccl_extensions_wheel DEPENDS wheel.stamp)
add_dependencies(nccl_extensions_wheel tensorrt_llm)
add_dependencies(build_wheel_targets nccl_extensions_wheel)
