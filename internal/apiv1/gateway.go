package apiv1

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/heliostat/heliostat/internal/apiv1/pb"
	"github.com/heliostat/heliostat/internal/httpwarning"
)

func newGateway(connection grpc.ClientConnInterface) (http.Handler, error) {
	passNone := func(string) (string, bool) { return "", false }
	marshaler := &jsonMarshaler{JSONPb: runtime.JSONPb{MarshalOptions: protojson.MarshalOptions{UseEnumNumbers: true}}}
	mux := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, marshaler),
		runtime.WithIncomingHeaderMatcher(passNone),
		runtime.WithOutgoingHeaderMatcher(passNone),
		runtime.WithForwardResponseOption(sendWarnings),
		runtime.WithForwardResponseRewriter(keepEmptyList),
		// An encoded slash stays within its name, and a POST never stands for another method.
		runtime.WithUnescapingMode(runtime.UnescapingModeAllExceptReserved),
		runtime.WithDisablePathLengthFallback(),
	)

	ctx := context.Background()
	return mux, errors.Join(
		pb.RegisterClusterServiceHandlerClient(ctx, mux, pb.NewClusterServiceClient(connection)),
		pb.RegisterComputeTemplateServiceHandlerClient(ctx, mux, pb.NewComputeTemplateServiceClient(connection)),
		pb.RegisterRayJobServiceHandlerClient(ctx, mux, pb.NewRayJobServiceClient(connection)),
		pb.RegisterRayServeServiceHandlerClient(ctx, mux, pb.NewRayServeServiceClient(connection)),
		pb.RegisterRayJobSubmissionServiceHandlerClient(ctx, mux, pb.NewRayJobSubmissionServiceClient(connection)),
	)
}

func sendWarnings(ctx context.Context, w http.ResponseWriter, _ proto.Message) error {
	sent, _ := runtime.ServerMetadataFromContext(ctx)
	for _, text := range sent.HeaderMD.Get(warningKey) {
		httpwarning.Add(w.Header(), "%s", text)
	}
	return nil
}

// keepEmptyList spells out the two lists without which KubeRay's Python client fails.
func keepEmptyList(_ context.Context, answer proto.Message) (any, error) {
	if proto.Size(answer) > 0 {
		return answer, nil
	}

	switch answer.(type) {
	case *pb.ListClustersResponse, *pb.ListAllClustersResponse:
		return json.RawMessage(`{"clusters":[]}`), nil
	case *pb.ListComputeTemplatesResponse, *pb.ListAllComputeTemplatesResponse:
		return json.RawMessage(`{"computeTemplates":[]}`), nil
	}
	return answer, nil
}
