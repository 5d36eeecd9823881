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
  install: {}  # Installs the wheel, and checks that it imports.
