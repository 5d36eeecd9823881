package dev.trtllm.operator.step;

import static dev.trtllm.operator.api.FailureReason.GPU_ERROR;
import static dev.trtllm.operator.api.FailureReason.GPU_OUT_OF_MEMORY;
import static dev.trtllm.operator.api.FailureReason.NODE_FAILURE;
import static dev.trtllm.operator.step.CommonRules.hinted;
import static dev.trtllm.operator.step.CommonRules.rule;
import static dev.trtllm.operator.step.Rule.Role.CAUSE;

import java.util.List;

/** The rules for what CUDA and the libraries on it report. */
final class GpuRules {
  static final List<Rule> ALL =
      List.of(
          hinted(
                  NODE_FAILURE,
                  "A GPU of the node is faulty, and the job was not at fault. Run it again with"
                      + " that node in %s.exclude, and tell the site.",
                  "uncorrectable ECC error",
                  "ECC_UNCORRECTABLE",
                  "ECCUncorrectable",
                  "uncorrectable NVLink error",
                  "NVLINK_UNCORRECTABLE",
                  "fallen off the bus",
                  "GPU is lost",
                  "Unable to determine the device handle for GPU")
              .unless("\\b(?:no|0) uncorrectable|errors?(?: count)?\\s*+[:=]\\s*+(?:0|N/A|none)\\b")
              .as(CAUSE),
          hinted(
              GPU_OUT_OF_MEMORY,
              "The model leaves too little GPU memory for its KV cache. Lower the longest sequence,"
                  + " let the program use more of the GPU's memory, or use more or larger GPUs.",
              "tokens that can be stored in KV cache",
              "larger than the available KV cache memory",
              "No available memory for the cache blocks"),
          hinted(
              GPU_OUT_OF_MEMORY,
              "Less of the GPU's memory is free than the program wants. Lower its share, and check"
                  + " that no other process uses that GPU.",
              "less than desired GPU memory utilization"),
          rule(
                  GPU_OUT_OF_MEMORY,
                  "CUDA_ERROR_OUT_OF_MEMORY",
                  "cudaErrorMemoryAllocation",
                  "cuda.OutOfMemoryError",
                  "torch.OutOfMemoryError",
                  "cuda.memory.OutOfMemoryError",
                  "RESOURCE_EXHAUSTED: Out of memory",
                  "OOM when allocating tensor")
              .unless(
                  "device:CPU|allocator (?:mkl)?cpu|[Hh]ost"
                      + " memory|Host(?:Alloc|Register)|MallocHost")
              .as(CAUSE),
          rule(GPU_OUT_OF_MEMORY, "out of memory", "out_of_memory", "OutOfMemory")
              .anyCase()
              .shaped("cuda|\\bhip\\b|\\bgpu\\b|\\[TRT]|\\brmm\\b")
              .unless("\\bif\\b|avoid(?! fragmentation)|prevent|Host")
              .as(CAUSE),
          hinted(
              GPU_ERROR,
              "The program was not compiled for this GPU. Use a build that has its architecture, or"
                  + " choose another %s.gpuType.",
              "no kernel image is available",
              "CUDA_ERROR_NO_BINARY_FOR_GPU",
              "invalid device function"),
          hinted(
              GPU_ERROR,
              "The node's driver does not fit the program's CUDA. Use a build or an image for the"
                  + " CUDA version that nvidia-smi shows on the node, or ask the site for a newer"
                  + " driver.",
              "driver version is insufficient",
              "driver on your system is too old",
              "CUDA_ERROR_INSUFFICIENT_DRIVER",
              "compiled with an unsupported toolchain",
              "unsupported display driver",
              "forward compatibility was attempted",
              "SYSTEM_DRIVER_MISMATCH",
              "COMPAT_NOT_SUPPORTED_ON_DEVICE",
              "driver error 35 ",
              "driver error 803 ",
              "driver error 804 "),
          hinted(
              GPU_ERROR,
              "The node's driver is not in order. Run the job again with that node in %s.exclude,"
                  + " and tell the site.",
              "Driver/library version mismatch",
              "system not yet initialized",
              "CUDA_ERROR_SYSTEM_NOT_READY",
              "Cuda driver error 802 "),
          hinted(
              GPU_ERROR,
              "The program sees no GPU. Ask for one with %s.gpusPerNode, and leave"
                  + " CUDA_VISIBLE_DEVICES as Slurm sets it. A container that the script starts"
                  + " needs --nv or --gpus.",
              "No CUDA GPUs are available",
              "no CUDA-capable device",
              "Found no NVIDIA driver",
              "CUDA_ERROR_NO_DEVICE",
              "Cuda driver error 100 ",
              "No visible GPU devices",
              "no GPUs found",
              "CUDA device but torch.cuda.is_available() is False"),
          hinted(
              GPU_ERROR,
              "This build of the framework has no CUDA. Install one that has.",
              "Torch not compiled with CUDA enabled"),
          hinted(
              GPU_ERROR,
              "CUDA cannot be used after a fork. Start the workers with the spawn method.",
              "Cannot re-initialize CUDA in forked"),
          hinted(
                  GPU_ERROR,
                  "Each process needs a GPU of its own that its task can see. Start no more on a"
                      + " node than %s.gpusPerNode, and choose the device by the local rank.",
                  "invalid device ordinal",
                  "Duplicate GPU detected")
              .as(CAUSE),
          hinted(
                  GPU_ERROR,
                  "The GPU is held by another process, or is faulty. Give each process its own, or"
                      + " if it has, put the node in %s.exclude and tell the site.",
                  "busy or unavailable")
              .shaped("CUDA"),
          hinted(
                  GPU_ERROR,
                  "A kernel of the program failed, as with an index or a label that is out of"
                      + " range. Set CUDA_LAUNCH_BLOCKING=1 in env to find the call.",
                  "device-side assert triggered",
                  "illegal memory access",
                  "CUDA_ERROR_ILLEGAL_ADDRESS")
              .as(CAUSE),
          hinted(
                  GPU_ERROR,
                  "cuDNN could not start. Check that the cuDNN on LD_LIBRARY_PATH is the version"
                      + " that the program was built for, that the driver is new enough, and that"
                      + " the GPU has memory free.",
                  "DNN library initialization failed",
                  "CUDNN_STATUS_NOT_INITIALIZED",
                  "cuDNN failed to initialize",
                  "cuDNN version incompatibility",
                  "Loaded runtime CuDNN library",
                  "CUDNN_STATUS_ALLOC_FAILED",
                  "CUDNN_STATUS_SUBLIBRARY")
              .as(CAUSE),
          hinted(
              GPU_ERROR,
              "cuBLAS could not start, as when the GPU's memory is full or an earlier kernel has"
                  + " failed. Use a smaller batch, and set CUDA_LAUNCH_BLOCKING=1 in env to see an"
                  + " earlier error.",
              "CUBLAS_STATUS_ALLOC_FAILED",
              "CUBLAS_STATUS_NOT_INITIALIZED"),
          hinted(
                  GPU_ERROR,
                  "CUDA could not start. Check that the job has a GPU, and that the program does"
                      + " not use CUDA before it forks. If it fails on one node only, put that in"
                      + " %s.exclude and tell the site.",
                  "initialization error",
                  "initialization failed",
                  "failed to initialize",
                  "Unable to initialize backend",
                  "cuInit",
                  "CUDA unknown error")
              .shaped("cuda|cuInit|NVML|backend 'gpu'")
              .unless("CUBLAS|CUDNN|NCCL|MPI|Engine core|WorkerProc"),
          rule(GPU_ERROR, "Check failed: ")
              .shaped("(?:CUDA|CUDNN_STATUS|CUBLAS_STATUS)_SUCCESS|cudaSuccess"),
          rule(
                  GPU_ERROR,
                  "CUDA error",
                  "CUDA runtime error",
                  "CUDA driver error",
                  "CUDA failure",
                  "Cuda Runtime (",
                  "CUDA_ERROR_",
                  "cudaError",
                  "CUBLAS_STATUS_",
                  "CUDNN_STATUS_",
                  "unspecified launch failure")
              .anyCase()
              .unless(
                  "\\d\\)?: error|undefined|_SUCCESS|no (?:CUDA )?error|unhandled cuda"
                      + " error|cudaError_t|Search for|errors? check"));

  private GpuRules() {}
}
