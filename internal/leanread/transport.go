// Package leanread decodes only those parts of the API server's answers that the operator uses.
//
// client-go scans each JSON event many times, copies each protobuf answer twice, and decodes every field. It has no
// place for another decoder, so it still makes each request, and Transport steps in when the answer comes.
package leanread

import (
	"context"
	"net/http"
	"strings"
)

// interceptor travels in a request's context. It gets a successful answer before client-go does, and may swap its body.
type interceptor struct {
	mediaType string
	intercept func(*http.Response) error
}

type interceptorKey struct{}

func (i interceptor) addTo(ctx context.Context) context.Context {
	return context.WithValue(ctx, interceptorKey{}, i)
}

// Transport lets Source and Pruning work. Without it, or with answers in another encoding, they change nothing.
func Transport(next http.RoundTripper) http.RoundTripper { return transport{next: next} }

type transport struct{ next http.RoundTripper }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	waiting, found := request.Context().Value(interceptorKey{}).(interceptor)
	if err != nil || !found {
		return response, err
	}

	succeeded := response.StatusCode == http.StatusOK || response.StatusCode == http.StatusCreated
	mediaType, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	if !succeeded || mediaType != waiting.mediaType {
		return response, nil
	}
	if err := waiting.intercept(response); err != nil {
		return nil, err
	}
	return response, nil
}

// WrappedRoundTripper lets client-go find the connections underneath.
func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }
