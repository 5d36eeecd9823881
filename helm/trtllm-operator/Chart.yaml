apiVersion: v2
name: trtllm-operator
description: Compiles TensorRT-LLM, and runs other batch jobs, on Slurm clusters over SSH
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
keywords: [slurm, tensorrt-llm, hpc]
