# This cluster exports Ray's events and logs to S3. You supply the collector's image.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: history
spec:
  rayVersion: 2.54.0
  historyServerOptions:
    collectorOptions:
      image: registry.example.com/history-collector:latest
      env:
        - {name: STORAGE_BACKEND, value: s3}
        - {name: S3_REGION, value: eu-west-1}
  headGroupSpec:
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.54.0
            resources:
              limits: {cpu: "2", memory: 4Gi}
