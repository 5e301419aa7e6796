// Package apiv1 serves KubeRay's v1 API, over gRPC and as JSON. It only translates: every call to Kubernetes or Ray is
// made with the clients of a Caller, whom package apiserver has authenticated.
package apiv1

import (
	"context"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	grpcmetrics "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"

	"github.com/heliostat/heliostat/internal/apiv1/pb"
)

const (
	// Prefix starts the path of every HTTP route.
	Prefix = "/apis/v1/"
	// DefaultTimeout is the usual deadline of a call.
	DefaultTimeout = time.Minute

	grpcContentType = "application/grpc"
)

// Server has every method of the API.
type Server struct {
	timeout time.Duration
	metrics *grpcmetrics.ServerMetrics
	grpc    *grpc.Server
	gateway http.Handler
}

// New makes a server whose calls each have that long.
func New(timeout time.Duration) (*Server, error) {
	s := &Server{
		timeout: timeout,
		metrics: grpcmetrics.NewServerMetrics(grpcmetrics.WithServerHandlingTimeHistogram()),
	}

	s.grpc = grpc.NewServer(grpc.UnaryInterceptor(s.intercept))
	register(s.grpc)
	reflection.Register(s.grpc)

	connection := &localConnection{intercept: s.intercept, methods: map[string]localMethod{}}
	register(connection)
	gateway, err := newGateway(connection)
	s.gateway = gateway
	return s, err
}

func register(server grpc.ServiceRegistrar) {
	pb.RegisterClusterServiceServer(server, clusters{})
	pb.RegisterComputeTemplateServiceServer(server, templates{})
	pb.RegisterRayJobServiceServer(server, jobs{})
	pb.RegisterRayServeServiceServer(server, services{})
	pb.RegisterRayJobSubmissionServiceServer(server, submissions{})
}

// Metrics has the grpc_server_* series, which count the gateway's calls too.
func (s *Server) Metrics() prometheus.Collector { return s.metrics }

// Serve answers a request of either kind.
func (s *Server) Serve(w http.ResponseWriter, request *http.Request, caller *Caller) {
	request = request.WithContext(context.WithValue(request.Context(), callerKey{}, caller))
	if IsGRPC(request) {
		s.grpc.ServeHTTP(w, request)
		return
	}
	request.Body = jsonBody{ReadCloser: request.Body, headers: w.Header()}
	s.gateway.ServeHTTP(w, request)
}

// Handles reports whether a request is for this API.
func Handles(request *http.Request) bool {
	return IsGRPC(request) || strings.HasPrefix(request.URL.Path, Prefix)
}

// IsGRPC is false for any HTTP route, whose body is JSON whatever its type says.
func IsGRPC(request *http.Request) bool {
	hasType := strings.HasPrefix(request.Header.Get("Content-Type"), grpcContentType)
	return hasType && request.ProtoMajor == 2 && !strings.HasPrefix(request.URL.Path, Prefix)
}

// IsStream reports whether a request waits for answers before its body ends. Only reflection does.
func IsStream(request *http.Request) bool {
	return IsGRPC(request) && strings.HasPrefix(request.URL.Path, "/grpc.reflection.")
}

// intercept goes around every call.
func (s *Server) intercept(ctx context.Context, request any, info *grpc.UnaryServerInfo, method grpc.UnaryHandler) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	return s.metrics.UnaryServerInterceptor()(ctx, request, info, guarded(method))
}

// guarded gives a method's error its gRPC code, and keeps a panic from ending the process.
func guarded(method grpc.UnaryHandler) grpc.UnaryHandler {
	return func(ctx context.Context, request any) (answer any, err error) {
		defer func() {
			if recover() != nil {
				slog.Error("A call of the v1 API has panicked", "stack", string(debug.Stack()))
				err = status.Error(codes.Internal, "the server has a bug: its log has the details")
			}
		}()

		answer, err = method(ctx, request)
		if err != nil {
			return nil, statusOf(ctx, err).Err()
		}
		return answer, nil
	}
}
