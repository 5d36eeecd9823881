# Teaches Argo CD the health of the three kinds, so that a sync wave waits for a build:
#   kubectl -n argocd patch configmap argocd-cm --patch-file examples/argocd-health.yaml
# Set no ttlSecondsAfterFinished on a run that Argo CD manages: it would create the run again.
data:
  resource.customizations.health.trtllm-operator.dev_TrtllmBuild: &run |
    local status = obj.status or {}
    local function health(state)
      return {status = state, message = status.message or "Waiting for the operator"}
    end
    if status.phase == "Succeeded" then
      return health("Healthy")
    end
    for _, condition in ipairs(status.conditions or {}) do
      if condition.status == "True" and (condition.type == "Finished" or condition.type == "Stalled") then
        return health("Degraded")
      end
    end
    if obj.spec.hold and status.phase == "Pending" then
      return health("Suspended")
    end
    return health("Progressing")
  resource.customizations.health.trtllm-operator.dev_SlurmJob: *run
  resource.customizations.health.trtllm-operator.dev_SlurmCluster: |
    local states = {True = "Healthy", False = "Degraded", Unknown = "Progressing"}
    for _, condition in ipairs((obj.status or {}).conditions or {}) do
      if condition.type == "Ready" and condition.observedGeneration == obj.metadata.generation then
        return {status = states[condition.status], message = condition.message}
      end
    end
    return {status = "Progressing", message = "Waiting for the operator"}
