# A tree that has a submodule or a Git LFS file fails to configure unless they were fetched.

if(EXISTS "${PROJECT_SOURCE_DIR}/../.gitmodules")
  get_filename_component(cutlass "${PROJECT_SOURCE_DIR}/../3rdparty/cutlass" ABSOLUTE)
  add_subdirectory("${cutlass}" 3rdparty/cutlass)
endif()

file(GLOB archives "${PROJECT_SOURCE_DIR}/tensorrt_llm/kernels/internal_cutlass_kernels/*/*.tar.xz")
foreach(archive IN LISTS archives)
  file(SIZE "${archive}" size)
  if(size LESS 1024)
    message(FATAL_ERROR "The internal_cutlass_kernels library is truncated or incomplete.")
  endif()
endforeach()
