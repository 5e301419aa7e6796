// Package fake stands in for Ray's dashboard in tests. Its answers follow Ray 2.54's.
package fake

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
)

// Head joins the APIs of a head's dashboard, and its Serve proxy.
func Head(jobs *Jobs, serve *Serve) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/api/version", jobs)
	mux.Handle("/api/jobs/", jobs)
	mux.Handle("/api/packages/", jobs)
	mux.Handle("/api/v0/logs/file", jobs)
	mux.Handle("/api/v0/nodes", jobs)
	mux.Handle("/", serve)
	return mux
}

// RequireToken guards a head as Ray does in token mode. An empty token turns the check off.
func RequireToken(token string, head http.Handler) http.Handler {
	if token == "" {
		return head
	}
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		// Ray reads its own header only if the standard one is missing.
		given := cmp.Or(request.Header.Get("Authorization"), request.Header.Get("X-Ray-Authorization"))
		isPublic := request.URL.Path == "/-/healthz"
		switch {
		case isPublic || given == "Bearer "+token:
			head.ServeHTTP(w, request)
		case given == "":
			http.Error(w, "Unauthorized: Missing authentication token", http.StatusUnauthorized)
		default:
			http.Error(w, "Forbidden: Invalid authentication token", http.StatusForbidden)
		}
	})
}

func writeJSON(w http.ResponseWriter, answer any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}

// InMemory gives a client that calls a handler without a network, as a test on a virtual clock must.
func InMemory(handler http.Handler) *http.Client {
	return &http.Client{Transport: handlerTransport{handler: handler}}
}

type handlerTransport struct{ handler http.Handler }

func (t handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	t.handler.ServeHTTP(recorder, request)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}
