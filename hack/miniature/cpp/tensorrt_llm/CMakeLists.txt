# Found by pattern, so that a test can add a source of its own.
file(GLOB first_half CONFIGURE_DEPENDS common/*.cpp runtime/*.cpp kernels/*.cpp "${TRTLLM_FMHA_GEN_DIR}/*.cpp")
file(GLOB second_half CONFIGURE_DEPENDS batch_manager/*.cpp executor/*.cpp nanobind/*.cpp)

if(MINIATURE_HUNGRY GREATER 0)
  foreach(index RANGE 1 ${MINIATURE_HUNGRY})
    configure_file(kernels/hungry.cpp.in kernels/hungry${index}.cpp @ONLY)
    list(APPEND second_half "${CMAKE_CURRENT_BINARY_DIR}/kernels/hungry${index}.cpp")
  endforeach()
endif()

if(MINIATURE_LARGE GREATER 0)
  foreach(index RANGE 1 ${MINIATURE_LARGE})
    configure_file(kernels/large.cpp.in kernels/large${index}.cpp @ONLY)
    list(APPEND second_half "${CMAKE_CURRENT_BINARY_DIR}/kernels/large${index}.cpp")
  endforeach()
endif()

add_library(runtime_src OBJECT ${first_half})

add_custom_target(gate COMMAND sh "${PROJECT_SOURCE_DIR}/cmake/gate.sh" COMMENT "Generating kernel tables" VERBATIM)
add_dependencies(gate runtime_src)

add_library(tensorrt_llm SHARED ${second_half} $<TARGET_OBJECTS:runtime_src>)
add_dependencies(tensorrt_llm gate)
add_dependencies(build_wheel_targets tensorrt_llm)

string(REPLACE ";" "," architecture_text "${ARCHITECTURES}")
# As upstream, the Python package's version is compiled into the library.
file(READ "${PROJECT_SOURCE_DIR}/../tensorrt_llm/version.py" version)
string(REGEX MATCH "\"[^\"]+\"" version "${version}")
set_source_files_properties(nanobind/bindings.cpp PROPERTIES COMPILE_DEFINITIONS "ARCHITECTURES=\"${architecture_text}\";VERSION=${version}")

set(flags "")
foreach(target IN LISTS ARCHITECTURES)
  list(APPEND flags "--generate-code=arch=compute_${target},code=sm_${target}")
  # Upstream's only record of what it really builds is in flags.make or build.ninja. This puts it there without nvcc.
  target_compile_options(tensorrt_llm PRIVATE "-DCODE_${target}=arch=compute_${target},code=sm_${target}")
endforeach()

if(NOT MINIATURE_LIGHT)
  add_subdirectory(nccl_extensions)
endif()

# A custom command, because enabling CMake's CUDA language takes several seconds.
if(NVCC)
  set(kernel "${CMAKE_CURRENT_SOURCE_DIR}/kernels/scale.cu")
  add_custom_command(
    OUTPUT kernels.fatbin
    COMMAND "${NVCC}" --fatbin ${flags} -o kernels.fatbin "${kernel}"
    DEPENDS "${kernel}"
    COMMENT "Building CUDA object tensorrt_llm/kernels/scale.cu.fatbin"
    VERBATIM)
  add_custom_target(kernels_cu DEPENDS kernels.fatbin)
  add_dependencies(kernels_cu gate)
  add_dependencies(build_wheel_targets kernels_cu)
else()
  file(REMOVE "${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin")
endif()
