# A Flux Kustomization that waits for Ray objects. Copy its healthCheckExprs into your own. See docs/gitops.md.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: ray-workloads
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./ray
  interval: 10m
  prune: true
  wait: true
  timeout: 15m
  healthCheckExprs:
    - apiVersion: ray.io/v1
      kind: RayCluster
      failed: status.conditions.exists(c, c.type == 'Stalled')
      current: >-
        !status.conditions.exists(c, c.type == 'Reconciling') &&
        status.conditions.exists(c, c.type in ['Ready', 'RayClusterSuspended'] && c.status == 'True')
    # To wait for a job's end, use: status.jobDeploymentStatus == 'Complete'
    - apiVersion: ray.io/v1
      kind: RayJob
      failed: status.conditions.exists(c, c.type == 'Stalled')
      current: >-
        !status.conditions.exists(c, c.type == 'Reconciling')
    - apiVersion: ray.io/v1
      kind: RayService
      failed: status.conditions.exists(c, c.type == 'Stalled')
      current: >-
        !status.conditions.exists(c, c.type == 'Reconciling') &&
        (status.conditions.exists(c, c.type == 'Ready' && c.status == 'True') ||
        status.reason in ['Suspended', 'SuspendComplete'])
    - apiVersion: ray.io/v1
      kind: RayCronJob
      failed: status.conditions.exists(c, c.type == 'Stalled')
      current: status.conditions.exists(c, c.type == 'Ready' && (c.status == 'True' || c.reason == 'SuspendedRayCronJob'))
    - apiVersion: heliostat.ray.io/v1alpha1
      kind: RayClusterPool
      failed: status.conditions.exists(c, c.type == 'Stalled')
      current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
