# This cluster keeps the GCS's data on a volume.
# Set rayVersion and the image to a Ray that has the rocksdb backend.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: rocksdb
spec:
  rayVersion: 2.57.0
  gcsFaultToleranceOptions:
    backend: rocksdb
    storage: {size: 2Gi, deletionPolicy: Retain}
  headGroupSpec:
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.57.0
            resources:
              limits: {cpu: "2", memory: 4Gi}
