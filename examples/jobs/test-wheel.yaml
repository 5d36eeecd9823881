# Runs after examples/build.yaml, in that build's image and with its wheel installed.
apiVersion: trtllm-operator.dev/v1alpha1
kind: SlurmJob
metadata:
  name: test-wheel
spec:
  after: [{kind: TrtllmBuild, name: blackwell}]
  container: {}
  slurm: {gpusPerNode: 1}
  command: [python3, -c, 'import tensorrt_llm; print("imported", tensorrt_llm.__version__)']
