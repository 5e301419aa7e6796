#!/usr/bin/env bash
# Generates the v1 API's messages, gRPC services and HTTP gateway from proto/ into internal/apiv1/pb.
set -euo pipefail
cd "$(dirname "$0")/.."

go build -C hack/protogen -o ../../bin/protogen/ tool
"$(hack/toolset.sh buf)/buf" generate --template proto/buf.gen.yaml
