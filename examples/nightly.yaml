# Builds main every night. Apply it in a namespace that has a SlurmCluster named default.
# To try it now: kubectl create job --from=cronjob/nightly-build nightly-build-now
apiVersion: v1
kind: ConfigMap
metadata:
  name: nightly-build
data:
  build.yaml: |
    apiVersion: trtllm-operator.dev/v1alpha1
    kind: TrtllmBuild
    metadata:
      generateName: nightly-
      labels: {schedule: nightly}
    spec:
      source:
        git: {url: https://github.com/NVIDIA/TensorRT-LLM.git, revision: main}
      build:
        reuse: true  # If main has not moved, take the last wheel.
      ttlSecondsAfterFinished: 604800  # The resource is deleted after a week, but the wheel stays.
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
            - name: create
              image: rancher/kubectl:v1.34.1  # Any image with kubectl will do.
              command: [kubectl, create, --filename=/manifests/build.yaml]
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
    resources: [trtllmbuilds]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nightly-build
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nightly-build}
subjects:
  - {kind: ServiceAccount, name: nightly-build}
