# hack/protogen.sh runs this from the project's root.
# The files have a directory of their own because Go registers them by path, and another library has an error.proto.
version: v2
clean: true
inputs:
  - directory: proto
plugins:
  - local: bin/protogen/protoc-gen-go
    out: internal/apiv1/pb
    opt:
      - module=github.com/heliostat/heliostat/internal/apiv1/pb
  - local: bin/protogen/protoc-gen-go-grpc
    out: internal/apiv1/pb
    opt:
      - module=github.com/heliostat/heliostat/internal/apiv1/pb
      - require_unimplemented_servers=false
  - local: bin/protogen/protoc-gen-grpc-gateway
    out: internal/apiv1/pb
    opt:
      - module=github.com/heliostat/heliostat/internal/apiv1/pb
      - grpc_api_configuration=internal/apiv1/routes.yaml
