// Package apiserver is the HTTP API and the web console. It decides nothing about rights: whatever it asks of
// Kubernetes, it asks as its caller.
package apiserver

import (
	"cmp"
	"context"
	"embed"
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
	"k8s.io/client-go/rest"

	"github.com/heliostat/heliostat/internal/apiv1"
	"github.com/heliostat/heliostat/internal/doctor"
)

const (
	// maxHeaders has room for a token with many groups. Headers are read before anything is known of their sender.
	maxHeaders = 128 << 10
	// shutdownGrace is how long calls in flight may go on once the server is stopping.
	shutdownGrace = 2 * time.Second

	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

//go:embed console
var consoleFiles embed.FS

// Options set a server up.
type Options struct {
	// Kubernetes gives the address of Kubernetes' API. Its credentials are never used.
	Kubernetes *rest.Config
	Callers    Callers
	// Namespace is the one that the console starts in, if the caller may not list all.
	Namespace string
	// SecretInLink lets the console sign in from #token=. It is only for a server with one user: on a shared one, a link
	// could sign its reader in as somebody else.
	SecretInLink bool
	AllowOrigin  string
	Metrics      bool
	// CallTimeout is the deadline of a call to the v1 API. Zero means a minute.
	CallTimeout time.Duration

	// patience replaces defaultPatience in tests.
	patience time.Duration
}

type server struct {
	Options
	upstream *url.URL
	bodies   *budget
	answers  *doctor.Answers
	v1       *apiv1.Server
	// namespaces, unless it is empty, lists the only ones that the v1 API serves.
	namespaces []string
}

// New makes the handler of every route, and of gRPC.
func New(options Options) (http.Handler, error) {
	s, err := newServer(options)
	if err != nil {
		return nil, err
	}
	pages, err := fs.Sub(consoleFiles, "console")
	if err != nil {
		return nil, err
	}

	mux := http.NewServeMux()
	s.addAuthenticatedRoutes(mux)
	s.addConsoleFiles(mux, pages)
	return s.handler(mux), nil
}

func newServer(options Options) (*server, error) {
	upstream, _, err := rest.DefaultServerUrlFor(options.Kubernetes)
	if err != nil {
		return nil, err
	}
	v1, err := apiv1.New(cmp.Or(options.CallTimeout, apiv1.DefaultTimeout))
	if err != nil {
		return nil, err
	}

	options.patience = cmp.Or(options.patience, defaultPatience)
	return &server{
		Options:  options,
		upstream: upstream,
		bodies:   newBudget(bodyMemory),
		answers:  doctor.NewAnswers(),
		v1:       v1,
	}, nil
}

// handler adds what every listener serves to a listener's own routes.
func (s *server) handler(mux *http.ServeMux) http.Handler {
	mux.HandleFunc("GET /openapi.json", serveOpenAPI)
	mux.HandleFunc("GET /swagger/", serveOpenAPI)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "ok")
	})

	handler := s.paced(s.guarded(s.withV1(mux)))
	if !s.Metrics {
		return handler
	}

	requests := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "heliostat_apiserver_requests_total",
		Help: "Requests.",
	}, []string{"code", "method"})
	registry := prometheus.NewRegistry()
	registry.MustRegister(requests, s.v1.Metrics())
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	return promhttp.InstrumentHandlerCounter(requests, handler)
}

func (s *server) addAuthenticatedRoutes(mux *http.ServeMux) {
	handle := func(pattern string, next route) { mux.Handle(pattern, s.authenticated(next)) }

	handle("/apis/ray.io/v1", s.rayObjects)
	handle("/apis/ray.io/v1/", s.rayObjects)
	handle("/apis/heliostat.ray.io/v1alpha1", s.rayObjects)
	handle("/apis/heliostat.ray.io/v1alpha1/", s.rayObjects)
	handle("GET /apis/events.k8s.io/v1/namespaces/{namespace}/events", s.events)
	handle("/api/v1/namespaces/{namespace}/services/{service}/proxy", s.proxy)
	handle("/api/v1/namespaces/{namespace}/services/{service}/proxy/", s.proxy)

	handle("GET /history/{namespace}/{route...}", s.history)

	handle("GET /console/whoami", s.whoAmI)
	handle("GET /console/rights", missingRights)
	handle("GET /console/namespaces/{namespace}/jobform", startJobForm)
	handle("POST /console/namespaces/{namespace}/jobform", submitJobForm)
	handle("GET /console/namespaces/{namespace}/{plural}/{name}/diagnosis", s.diagnosis)
	handle("GET /console/namespaces/{namespace}/rayclusters/{name}/jobs", s.runningJobs)
	handle("GET /console/namespaces/{namespace}/rayjobs/{name}/log", s.jobLog)
}

// addConsoleFiles adds what is the same for every caller, and so needs no token.
func (s *server) addConsoleFiles(mux *http.ServeMux, pages fs.FS) {
	mux.Handle("GET /{$}", http.FileServerFS(pages))
	mux.Handle("GET /assets/", http.FileServerFS(pages))
	mux.HandleFunc("GET /assets/reasons.js", serveReasons)
	mux.HandleFunc("GET /assets/settings.js", s.serveSettings)
}

// Serve runs until ctx ends, which also ends the watches.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	// gRPC needs HTTP/2, with or without TLS.
	protocols := &http.Protocols{}
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)

	server := &http.Server{
		Handler:           handler,
		Protocols:         protocols,
		ReadHeaderTimeout: 10 * time.Second,
		MaxHeaderBytes:    maxHeaders,
		IdleTimeout:       2 * time.Minute,
		HTTP2:             &http.HTTP2Config{WriteByteTimeout: defaultPatience},
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	_ = server.Shutdown(grace)
	return server.Close()
}

// guarded sets the headers of every answer, and refuses an ambiguous path.
func (s *server) guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		s.setHeaders(w.Header())

		switch {
		case isAmbiguous(request.URL.Path):
			fail(w, request, badRequest(`the path must not contain ".", "..", an empty segment, a backslash or double encoding`))
		case s.AllowOrigin != "" && request.Method == http.MethodOptions:
			w.WriteHeader(http.StatusNoContent)
		default:
			next.ServeHTTP(w, request)
		}
	})
}

func (s *server) setHeaders(headers http.Header) {
	headers.Set("Content-Security-Policy", contentSecurityPolicy)
	headers.Set("X-Content-Type-Options", "nosniff")
	headers.Set("Referrer-Policy", "no-referrer")
	headers.Set("Cache-Control", "no-store")

	if s.AllowOrigin != "" {
		headers.Set("Access-Control-Allow-Origin", s.AllowOrigin)
		headers.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, X-Ray-Authorization")
		headers.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
	}
}

// isAmbiguous reports whether a decoded path could mean one thing here and another to Kubernetes.
func isAmbiguous(path string) bool {
	segments := strings.Split(path, "/")
	hasDotSegment := slices.Contains(segments, "..") || slices.Contains(segments, ".")
	hasEmptySegment := strings.Contains(path, "//")
	hasEscape := strings.ContainsAny(path, `\%`)
	return hasDotSegment || hasEmptySegment || hasEscape
}

// route answers one request, or returns the error to answer with.
type route func(http.ResponseWriter, *http.Request, *caller) error

func (s *server) authenticated(next route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if err := s.serveAsCaller(w, request, next); err != nil {
			fail(w, request, err)
		}
	})
}

func (s *server) serveAsCaller(w http.ResponseWriter, request *http.Request, next route) error {
	credentials, err := s.Callers(request)
	if err != nil {
		return err
	}
	if err := checkNames(request.PathValue("namespace"), request.PathValue("name")); err != nil {
		return err
	}

	c, err := newCaller(s.upstream, credentials)
	if err != nil {
		return err
	}

	// A body costs memory, so Kubernetes checks the token before any of it is read.
	if hasBody(request) {
		c.name, err = c.identify(request.Context())
		if err != nil {
			return err
		}
	}
	c.memory = &reservation{budget: s.bodies, holder: cmp.Or(c.name, tokenDigest(request))}
	defer c.memory.release()
	return next(w, request, c)
}
