# Fetches the revision, finds and imports its image, and compiles.
apiVersion: trtllm-operator.dev/v1alpha1
kind: TrtllmBuild
metadata:
  name: release
spec:
  source:
    git: {url: https://github.com/NVIDIA/TensorRT-LLM.git, revision: v1.2.0}
