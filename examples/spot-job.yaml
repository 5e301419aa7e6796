# This job counts to 60, and saves each step. If it loses a node, the next attempt goes on from the last step.
# A bug ends it at once. It needs a PersistentVolumeClaim named "checkpoints", with the access mode ReadWriteMany.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: spot
spec:
  entrypoint: |
    python -c '
    import os, pathlib, time, ray
    checkpoint = pathlib.Path("/checkpoints", os.environ["HELIOSTAT_JOB_UID"])
    done = int(checkpoint.read_text()) if checkpoint.exists() else 0
    print("Attempt", os.environ["HELIOSTAT_JOB_ATTEMPT"], "starts after step", done)
    for step in range(done + 1, 61):
        ray.get(ray.remote(lambda: time.sleep(1)).remote())
        checkpoint.with_suffix(".new").write_text(str(step))
        checkpoint.with_suffix(".new").replace(checkpoint)
    '
  backoffLimit: 0
  failurePolicy:
    disruptionLimit: 20
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: 2.54.0
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          securityContext: {fsGroup: 100}
          containers:
            - name: ray-head
              image: rayproject/ray:2.54.0
              resources:
                limits: {cpu: "2", memory: 4Gi}
              volumeMounts:
                - {name: checkpoints, mountPath: /checkpoints}
          volumes:
            - name: checkpoints
              persistentVolumeClaim: {claimName: checkpoints}
    workerGroupSpecs:
      - groupName: spot
        replicas: 1
        template:
          spec:
            containers:
              - name: ray-worker
                image: rayproject/ray:2.54.0
                resources:
                  limits: {cpu: "1", memory: 2Gi}
