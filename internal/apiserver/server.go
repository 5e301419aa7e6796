// Package apiserver is the HTTP API and the web console. It decides nothing about rights: whatever it asks of
// Kubernetes, it asks as its caller.
package apiserver

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// maxBody is the API server's own limit for an object.
const maxBody = 3 << 20

//go:embed console
var consoleFiles embed.FS

// Options set a server up.
type Options struct {
	// Kubernetes says where that is. Its credentials are never used.
	Kubernetes *rest.Config
	Callers    Callers
	// Namespace is the one that the console starts in, if the caller may not list all.
	Namespace   string
	AllowOrigin string
	Metrics     bool
}

type server struct {
	Options
	upstream *url.URL
}

// New makes the handler of every route.
func New(options Options) (http.Handler, error) {
	upstream, _, err := rest.DefaultServerUrlFor(options.Kubernetes)
	if err != nil {
		return nil, err
	}
	pages, err := fs.Sub(consoleFiles, "console")
	if err != nil {
		return nil, err
	}
	s, mux := &server{options, upstream}, http.NewServeMux()
	for pattern, route := range map[string]route{
		"/apis/ray.io/v1":  s.rayObjects,
		"/apis/ray.io/v1/": s.rayObjects,
		"GET /apis/events.k8s.io/v1/namespaces/{namespace}/events":        s.events,
		"/api/v1/namespaces/{namespace}/services/{service}/proxy":         s.proxy,
		"/api/v1/namespaces/{namespace}/services/{service}/proxy/":        s.proxy,
		"GET /apis/v1/compute_templates":                                  listTemplates,
		"GET /apis/v1/namespaces/{namespace}/compute_templates":           listTemplates,
		"POST /apis/v1/namespaces/{namespace}/compute_templates":          createTemplate,
		"GET /apis/v1/namespaces/{namespace}/compute_templates/{name}":    getTemplate,
		"DELETE /apis/v1/namespaces/{namespace}/compute_templates/{name}": deleteTemplate,
		"GET /console/whoami": s.whoAmI,
		"GET /console/namespaces/{namespace}/{plural}/{name}/diagnosis": diagnosis,
		"GET /console/namespaces/{namespace}/rayjobs/{name}/log":        s.jobLog,
	} {
		mux.Handle(pattern, s.authenticated(route))
	}
	for _, page := range []string{"/{$}", "/assets/"} {
		mux.Handle("GET "+page, http.FileServerFS(pages))
	}
	for _, path := range []string{"/openapi.json", "/swagger/"} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { _ = reply(w, description()) })
	}
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") })
	if !options.Metrics {
		return s.guarded(mux), nil
	}
	registry, requests := prometheus.NewRegistry(), prometheus.NewCounterVec(prometheus.CounterOpts{Name: "heliostat_apiserver_requests_total", Help: "Requests."}, []string{"code", "method"})
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	return promhttp.InstrumentHandlerCounter(requests, s.guarded(mux)), registry.Register(requests)
}

// Serve runs until ctx ends, which also ends the watches.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = server.Shutdown(grace)
	return server.Close()
}

// guarded sets the headers of every answer, and refuses a path that could mean one thing here and another to Kubernetes.
func (s *server) guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		headers := w.Header()
		headers.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		headers.Set("X-Content-Type-Options", "nosniff")
		headers.Set("Referrer-Policy", "no-referrer")
		headers.Set("Cache-Control", "no-store")
		if s.AllowOrigin != "" {
			headers.Set("Access-Control-Allow-Origin", s.AllowOrigin)
			headers.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, X-Ray-Authorization")
			headers.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
		}
		segments := strings.Split(request.URL.Path, "/")
		switch {
		case slices.Contains(segments, "..") || slices.Contains(segments, ".") || strings.ContainsAny(request.URL.Path, `\%`) || strings.Contains(request.URL.Path, "//"):
			fail(w, apierrors.NewBadRequest(`the path must have no ".", "..", empty segment, backslash or double encoding`))
		case s.AllowOrigin != "" && request.Method == http.MethodOptions:
			w.WriteHeader(http.StatusNoContent)
		default:
			next.ServeHTTP(w, request)
		}
	})
}

// route answers one request, or returns the error to answer with.
type route func(http.ResponseWriter, *http.Request, *caller) error

func (s *server) authenticated(next route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		transport, err := s.Callers(request)
		if err == nil {
			err = checkNames(request.PathValue("namespace"), request.PathValue("name"))
		}
		var c *caller
		if err == nil {
			c, err = newCaller(s.upstream, transport)
		}
		if err == nil {
			err = next(w, request, c)
		}
		if err != nil {
			fail(w, err)
		}
	})
}

func reply(w http.ResponseWriter, value any) error {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the caller has gone
	return nil
}

// fail answers with a Kubernetes Status, whoever the error is from.
func fail(w http.ResponseWriter, err error) {
	var known apierrors.APIStatus
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		known = apierrors.NewRequestEntityTooLargeError("the limit is 3 MiB, and 100 MiB for a call to Ray")
	} else if !errors.As(err, &known) {
		failure := apierrors.NewGenericServerResponse(http.StatusBadGateway, "", schema.GroupResource{}, "", "", 0, false)
		failure.ErrStatus.Message, known = "Kubernetes or Ray could not be asked: "+err.Error(), failure
	}
	status := known.Status()
	if status.Kind, status.APIVersion = "Status", "v1"; status.Code == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}
