apiVersion: trtllm-operator.dev/v1alpha1
kind: TrtllmBuild
metadata:
  name: blackwell
spec:
  source:
    path: /shared/users/alice/TensorRT-LLM
  container:
    image: /shared/images/devel.sqsh
  build:
    cudaArchitectures: [100-real]
  slurm:
    # The compile's speed follows from these two: one compiler for each CPU and 6 GiB.
    cpusPerTask: 16
    memory: 128G
