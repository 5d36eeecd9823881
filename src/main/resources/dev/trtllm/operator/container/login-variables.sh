#!/bin/bash
# Whether a variable describes the login's compilers, libraries, interpreters or modules. In a
# container it would name what is not there, or worse, something that is.
trtllm_describes_login() {
  case $1 in
    CC | CXX | CPP | FC | F77 | F90 | F95 | AR | AS | LD | NM | RANLIB | STRIP | OBJCOPY | OBJDUMP | READELF) ;;
    GCC | GXX | GCC_* | COMPILER_PATH | CC_FOR_BUILD | CXX_FOR_BUILD | HOST | BUILD | host_alias | build_alias) ;;
    CFLAGS | CXXFLAGS | CPPFLAGS | FFLAGS | FCFLAGS | FORTRANFLAGS | ASFLAGS | LDFLAGS | DEBUG_*FLAGS) ;;
    LIBS | LDLIBS | LDSHARED | MAKEFLAGS | MAKELEVEL | MFLAGS | MESON_ARGS | CMAKE_* | PKG_CONFIG* | ACLOCAL_PATH) ;;
    LD_* | LIBRARY_PATH | CPATH | *_INCLUDE_PATH | INCLUDE | FPATH | MANPATH | INFOPATH | NLSPATH | LOCPATH) ;;
    CUDA_HOME | CUDA_PATH | CUDA_ROOT | CUDA_DIR | CUDA_BIN_PATH | CUDA_TOOLKIT_ROOT_DIR | CUDAToolkit_ROOT) ;;
    CUDACXX | CUDAHOSTCXX | CUDAFLAGS | CUDAARCHS | NVCC | NVCC_* | NVCCFLAGS | NVHPC* | TORCH_CUDA_ARCH_LIST) ;;
    CUDNN_HOME | CUDNN_ROOT | CUDNN_PATH | NCCL_HOME | NCCL_ROOT | NCCL_INCLUDE_DIR | NCCL_LIB_DIR | TRT_ROOT) ;;
    MPI_HOME | MPI_ROOT | MPI_DIR | MPICC | MPICXX | OMPI_CC | OMPI_CXX | OMPI_FC | OPAL_PREFIX | MKLROOT) ;;
    # These say how Python behaves, and not where it is.
    PYTHONUNBUFFERED | PYTHONFAULTHANDLER | PYTHONHASHSEED | PYTHONDONTWRITEBYTECODE | PYTHONNOUSERSITE) return 1 ;;
    PYTHON* | _PYTHON_* | VIRTUAL_ENV* | _OLD_VIRTUAL_* | PYENV_* | CONDA* | _CONDA* | _CE_* | MAMBA_*) ;;
    PIP_USER | PIP_PREFIX | PIP_TARGET | PIP_REQUIRE_VIRTUALENV | PERL5LIB | PERL5OPT | JAVA_HOME) ;;
    MODULEPATH* | MODULESHOME | MODULES_* | MODULE_VERSION* | LOADEDMODULES* | _LMFILES_* | __MODULES_* | *_modshare) ;;
    LMOD_* | __LMOD_* | _ModuleTable* | EBROOT* | EBVERSION* | EBDEVEL* | EBPYTHONPREFIXES | SPACK_*) ;;
    BASH_ENV | PROMPT_COMMAND) ;;
    *) return 1 ;;
  esac
}

# Prints the names of the variables that may enter a container. Exported functions are not among them.
trtllm_container_variables() {
  local name
  for name in $(compgen -e); do
    trtllm_describes_login "$name" || echo "$name"
  done
}
