image: example.com/ml/ray:7
rayVersion: 2.54.0
serviceAccount: ray
head: {cpu: 1, memory: 2Gi}
worker:
  cpu: 0.5
  memory: 3Gi
  gpu: 1
tls: true
auth: true
idleTimeoutSeconds: 3600
ttlSecondsAfterFinished: 600
activeDeadlineSeconds: 86400
queue: ml
volumes:
  - name: data
    mountPath: /data
    readOnly: true
    source: {persistentVolumeClaim: {claimName: data}}
