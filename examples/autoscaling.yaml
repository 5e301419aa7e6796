# This cluster starts with no workers. Ray adds them as tasks need them, and removes those that are idle for a minute.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: autoscaling
spec:
  rayVersion: 2.54.0
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 60
  headGroupSpec:
    resources: {CPU: "0"}
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.54.0
            resources:
              limits: {cpu: "2", memory: 4Gi}
  workerGroupSpecs:
    - groupName: cpu
      maxReplicas: 10
      template:
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.54.0
              resources:
                limits: {cpu: "1", memory: 2Gi}
    - groupName: gpu
      maxReplicas: 2
      template:
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.54.0-gpu
              resources:
                limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
