// Package fakehistory is the real history server on a store in memory, behind the parts of Kubernetes' API that lead to
// it. It is apart from package fake, which the tests of the history's own dependencies import.
package fakehistory

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"gocloud.dev/blob/memblob"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/heliostat/heliostat/internal/historyapi"
	"github.com/heliostat/heliostat/internal/historyserver"
	"github.com/heliostat/heliostat/internal/historystore"
)

// The bearer tokens that have fewer rights. Any other token, or none, may read everything.
const (
	// Viewer may read records, but not output files, and may not list namespaces.
	Viewer = "viewer"
	// Outsider may read none of the Secrets.
	Outsider = "outsider"
)

// Service is the recorder's.
var Service = types.NamespacedName{Namespace: "heliostat", Name: "heliostat-history"}

// ProxyPath is where Kubernetes' proxy to the recorder begins.
const ProxyPath = "/api/v1/namespaces/heliostat/services/https:heliostat-history:8443/proxy"

// History is a recorder that records nothing: a test fills its Store. A namespace gets tickets once it has a record.
type History struct {
	Store   *historystore.Store
	Secrets *Secrets
	t       testing.TB

	lock     sync.Mutex
	tickets  *historyserver.Tickets
	recorder http.Handler
	issued   map[string]bool
	isDown   bool
}

// New makes an empty history. AddSamples fills it.
func New(t testing.TB) *History {
	store, err := historystore.Open(t.Context(), memblob.OpenBucket(nil))
	require.NoError(t, err)
	return Of(t, store)
}

// Of serves a store that the test has opened.
func Of(t testing.TB, store *historystore.Store) *History {
	h := &History{Store: store, Secrets: &Secrets{}, t: t, issued: map[string]bool{}}
	h.Restart()
	return h
}

// Restart voids every ticket, as a restart of the recorder does.
func (h *History) Restart() {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.tickets = historyserver.NewTickets(h.Secrets.Client(), Service)
	h.recorder = historyserver.New(h.Store, h.tickets)
	h.isDown = false
}

// Stop takes the recorder down until Restart.
func (h *History) Stop() {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.isDown = true
}

// Start serves a Kubernetes that has only the history, until the test ends.
func (h *History) Start() *rest.Config {
	server := httptest.NewServer(h.Before(http.NotFoundHandler()))
	h.t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL}
}

// Before adds the history to another fake of Kubernetes, which gets every other request.
func (h *History) Before(kubernetes http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		name := secretAskedFor(request)
		switch {
		case strings.HasPrefix(request.URL.Path, ProxyPath+"/"):
			h.proxy(w, request)
		case name == historyapi.RecordsSecret || name == historyapi.OutputSecret:
			h.serveSecret(w, request, name)
		default:
			kubernetes.ServeHTTP(w, request)
		}
	})
}

func secretAskedFor(request *http.Request) string {
	if request.URL.Path == allSecretsPath {
		return strings.TrimPrefix(request.URL.Query().Get("fieldSelector"), "metadata.name=")
	}
	_, name, _ := strings.Cut(request.URL.Path, "/secrets/")
	return name
}

func (h *History) serveSecret(w http.ResponseWriter, request *http.Request, name string) {
	user := strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
	isForViewers := name == historyapi.RecordsSecret && request.URL.Path != allSecretsPath
	if user == Outsider || (user == Viewer && !isForViewers) {
		refuse(w, apierrors.NewForbidden(corev1.Resource("secrets"), name, errNoRight))
		return
	}

	h.issue(request)
	h.Secrets.ServeHTTP(w, request)
}

// issue does what the recorder does in the background.
func (h *History) issue(request *http.Request) {
	h.lock.Lock()
	defer h.lock.Unlock()
	for _, namespace := range h.Store.Namespaces() {
		if !h.issued[namespace] {
			h.issued[namespace] = h.tickets.Issue(request.Context(), namespace) == nil
		}
	}
}

func (h *History) proxy(w http.ResponseWriter, request *http.Request) {
	h.lock.Lock()
	recorder, isDown := h.recorder, h.isDown
	h.lock.Unlock()
	if isDown {
		refuse(w, apierrors.NewServiceUnavailable(`no endpoints available for service "heliostat-history"`))
		return
	}

	request = request.Clone(request.Context())
	request.Header.Del("Authorization")
	http.StripPrefix(ProxyPath, recorder).ServeHTTP(w, request)
}
