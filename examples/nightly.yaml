# Builds main every night, tests it, and offers the newest good wheel as the channel "nightly".
# Apply it in a namespace that has a SlurmCluster named default, after setting the image below.
# To try it now: kubectl create job --from=cronjob/nightly-build nightly-build-now
apiVersion: v1
kind: ConfigMap
metadata:
  name: nightly-build
data:
  pipeline.yaml: |
    apiVersion: trtllm-operator.dev/v1alpha1
    kind: TrtllmBuild
    metadata:
      name: nightly
      labels: {trtllm-operator.dev/channel: nightly}
    spec:
      source:
        git: {url: https://github.com/NVIDIA/TensorRT-LLM.git, revision: main}
      build:
        reuse: true  # If main has not moved, take the last wheel.
      install: {}
      ttlSecondsAfterFinished: 604800  # The resource goes after a week, unless it is the channel's build.
    ---
    apiVersion: trtllm-operator.dev/v1alpha1
    kind: SlurmJob
    metadata:
      name: nightly-unit
    spec:
      after: [{kind: TrtllmBuild, name: nightly}]
      container: {}  # The build's image, with its wheel installed and its tests at hand.
      command: [python3, -m, pytest, tests/unittest/llmapi]
      slurm: {gpusPerNode: 1, timeLimit: 2h}
      ttlSecondsAfterFinished: 604800
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly-build
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          serviceAccountName: nightly-build
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: run
              image: registry.example.org/trtllm-operator:0.1.0  # The operator's own image has the plugin.
              command: [/opt/trtllm-operator/bin/kubectl-trtllm, run, --filename=/manifests/pipeline.yaml, --fresh]
              volumeMounts:
                - {name: manifests, mountPath: /manifests, readOnly: true}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
          volumes:
            - name: manifests
              configMap: {name: nightly-build}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nightly-build
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nightly-build
rules:
  - apiGroups: [trtllm-operator.dev]
    resources: [trtllmbuilds, slurmjobs]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nightly-build
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nightly-build}
subjects:
  - {kind: ServiceAccount, name: nightly-build}
