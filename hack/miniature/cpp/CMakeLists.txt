cmake_minimum_required(VERSION 3.18)

# Skips CMake's trial builds, which would cost as much as the real one.
set(CMAKE_CXX_COMPILER_FORCED ON)
project(tensorrt_llm LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake/modules")

include(cuda_configuration)
resolve_cuda_architectures(REQUESTED "${CMAKE_CUDA_ARCHITECTURES}")
fold_cuda_architectures(ARCHITECTURES "${REQUESTED}")

include(fetched_parts)
if(NOT MINIATURE_LIGHT)
  include(../3rdparty/dependencies.cmake)
endif()

include_directories(include)
add_custom_target(build_wheel_targets ALL)
add_subdirectory(tensorrt_llm)
