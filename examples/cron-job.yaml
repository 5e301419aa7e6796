# This RayCronJob runs a job on the cluster of demo.yaml every night.
apiVersion: ray.io/v1
kind: RayCronJob
metadata:
  name: nightly
spec:
  schedule: "0 3 * * *"
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 3
  jobTemplate:
    entrypoint: ray status
    clusterSelector: {ray.io/cluster: demo}
