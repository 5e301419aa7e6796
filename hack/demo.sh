#!/usr/bin/env bash
# Applies the demo cluster and runs a Ray task on its worker. `make demo` runs it inside the lab.
set -euo pipefail
cd "$(dirname "$0")/.."

echo "==> Applying examples/demo.yaml"
kubectl apply -f examples/demo.yaml

echo "==> Waiting for Ray"
deadline=$((SECONDS + 300)) shown=
until kubectl wait --for=condition=Ready raycluster/demo --timeout=2s >/dev/null 2>&1; do
  reason=$(kubectl get raycluster demo -o jsonpath='{.status.reason}')
  [ "$reason" = "$shown" ] || echo "    $reason"
  shown=$reason
  [ $SECONDS -lt $deadline ] || { echo "The cluster did not become ready: $reason" >&2; exit 1; }
done
kubectl get raycluster demo

echo "==> Running a task"
kubectl exec -i "$(kubectl get raycluster demo -o jsonpath='{.status.head.podName}')" -c ray-head -- python - <<'END'
import socket
import warnings

import ray

warnings.simplefilter("ignore", FutureWarning)
ray.init(logging_level="error")
square = ray.remote(lambda n: (n * n, socket.gethostname()))
print("7 squared is %d, says %s" % ray.get(square.remote(7)))
END
echo "==> Look around with 'hack/lab/lab.sh run kubectl get pods'. Stop with 'make demo-down'."
