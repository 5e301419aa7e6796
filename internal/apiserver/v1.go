package apiserver

import (
	"context"
	"net/http"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1"
	"github.com/heliostat/heliostat/internal/ray"
)

// maxReflection bounds what a caller sends on one stream of gRPC's reflection, which is a few names.
const maxReflection = 64 << 10

// withV1 takes the v1 API's requests out of those for a handler.
func (s *server) withV1(others http.Handler) http.Handler {
	v1 := s.authenticated(s.callV1)
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !apiv1.Handles(request) {
			others.ServeHTTP(w, request)
			return
		}

		// Its clients send a token with no scheme in front.
		if header := request.Header.Get("Authorization"); header != "" && !strings.Contains(header, " ") {
			request.Header.Set("Authorization", "Bearer "+header)
		}
		v1.ServeHTTP(w, request)
	})
}

func (s *server) callV1(w http.ResponseWriter, request *http.Request, c *caller) error {
	if err := admitV1Body(w, request, c); err != nil {
		return err
	}

	s.v1.Serve(impatientWriter{ResponseWriter: w, patience: s.patience}, request, &apiv1.Caller{
		Client:     c,
		Name:       c.name,
		Namespaces: s.namespaces,
		Reserve:    c.memory.grow,
		Head: func(ctx context.Context, cluster *rayv1.RayCluster) (ray.Client, error) {
			route, err := routeTo(cluster)
			if err != nil {
				return ray.Client{}, err
			}
			return s.headClient(ctx, c, route)
		},
	})
	return nil
}

// admitV1Body holds a request to the same limits as any other.
func admitV1Body(w http.ResponseWriter, request *http.Request, c *caller) error {
	if apiv1.IsStream(request) {
		request.Body = http.MaxBytesReader(w, request.Body, maxReflection)
		return c.memory.grow(requestCost + maxReflection)
	}

	body, err := readBody(w, request, c)
	if err != nil {
		return err
	}
	replaceBody(request, body)

	if apiv1.IsGRPC(request) {
		return c.memory.grow(protobufCost(body))
	}
	return c.memory.grow(parsingCost(body, jsonValueCost+messageCost))
}
