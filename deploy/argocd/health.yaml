# Argo CD's health checks for every kind, as a patch of its ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.pgsteady.io_Postgres: &health |
    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end

    local ready, stalled = conditions.Ready, conditions.Stalled
    if ready == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "waiting for the operator to see this spec"}
    end

    local health = "Progressing"
    if stalled ~= nil and stalled.status == "True" then
      health = "Degraded"
    elseif ready.reason == "Paused" or ready.reason == "Hibernated" or ready.reason == "ServerPaused" then
      health = "Suspended"
    elseif ready.status == "True" then
      health = "Healthy"
    end
    return {status = health, message = ready.reason .. ": " .. ready.message}
  resource.customizations.health.pgsteady.io_PostgresBackup: *health
  resource.customizations.health.pgsteady.io_PostgresDatabase: *health
  resource.customizations.health.pgsteady.io_PostgresRole: *health
  resource.customizations.health.pgsteady.io_PostgresServer: *health
  resource.customizations.health.pgsteady.io_PostgresUpdate: *health
