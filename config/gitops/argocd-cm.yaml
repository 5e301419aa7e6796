# Argo CD's health checks for Ray objects, as a patch of its ConfigMap. See docs/gitops.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.ray.io_RayCluster: &health |
    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end

    local function holds(name)
      return conditions[name] ~= nil and conditions[name].status == "True"
    end

    local function verdict(health, cause)
      local message = cause.reason or ""
      if cause.message ~= nil and cause.message ~= "" then
        message = message .. ": " .. cause.message
      end
      return {status = health, message = message}
    end

    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "The operator has not seen this spec yet"}
    end
    if holds("Stalled") then
      return verdict("Degraded", conditions.Stalled)
    end

    -- Each kind sums itself up in one reason.
    local summary = conditions.Ready or conditions.Complete or {}
    if obj.kind == "RayService" then
      summary = status
    end

    local off = {Suspended = true, SuspendComplete = true, SuspendedRayCronJob = true, Stopped = true}
    if off[summary.reason or ""] then
      return verdict("Suspended", summary)
    end
    if holds("Degraded") then
      return verdict("Degraded", conditions.Degraded)
    end
    if holds("Reconciling") then
      return verdict("Progressing", conditions.Reconciling)
    end
    if holds("Ready") or holds("Complete") then
      return verdict("Healthy", summary)
    end
    return verdict("Progressing", summary)
  resource.customizations.health.ray.io_RayJob: *health
  resource.customizations.health.ray.io_RayService: *health
  resource.customizations.health.ray.io_RayCronJob: *health
  resource.customizations.health.heliostat.ray.io_RayClusterPool: *health
