# The flags of `kubectl ray job submit` and `serve deploy`. A cluster with only a head is enough for this project.
working-dir: .
worker-replicas: 0
head-memory: 3Gi
tls: true
auth: true

job:
  ttl-seconds-after-finished: 0
