package apiv1

import (
	"context"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// localConnection takes the gateway's calls to the methods within the process. Unlike a socket it keeps a call's
// Caller, and unlike the gateway's own short cut it goes through the interceptor.
type localConnection struct {
	intercept grpc.UnaryServerInterceptor
	methods   map[string]localMethod
}

type localMethod struct {
	service any
	handler grpc.MethodHandler
}

func (c *localConnection) RegisterService(description *grpc.ServiceDesc, service any) {
	for _, method := range description.Methods {
		c.methods["/"+description.ServiceName+"/"+method.MethodName] = localMethod{service: service, handler: method.Handler}
	}
}

func (c *localConnection) Invoke(ctx context.Context, name string, request, answer any, options ...grpc.CallOption) error {
	stream := &runtime.ServerTransportStream{}
	ctx = grpc.NewContextWithServerTransportStream(ctx, stream)
	copyRequest := func(into any) error {
		proto.Merge(into.(proto.Message), request.(proto.Message))
		return nil
	}

	method := c.methods[name]
	result, err := method.handler(method.service, ctx, copyRequest, c.intercept)
	for _, option := range options {
		if header, wantsHeader := option.(grpc.HeaderCallOption); wantsHeader {
			*header.HeaderAddr = stream.Header()
		}
	}
	if err != nil {
		return err
	}
	proto.Merge(answer.(proto.Message), result.(proto.Message))
	return nil
}

func (c *localConnection) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, status.Error(codes.Unimplemented, "no route has a stream")
}
