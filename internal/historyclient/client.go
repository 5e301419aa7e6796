// Package historyclient reads the history with a user's own rights. It takes a ticket from one of the namespace's
// Secrets, and shows it to the recorder through Kubernetes' proxy.
package historyclient

import (
	"net/http"
	"net/url"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/heliostat/heliostat/internal/historyapi"
)

// Client is safe for concurrent use. It keeps the tickets that it has read, so two users must not share one.
type Client struct {
	kubernetes *url.URL
	// transport is used without an http.Client, which would follow a redirect and take the user's credentials along.
	transport http.RoundTripper
	secrets   coreclient.SecretsGetter

	lock sync.Mutex
	// tickets are by their Secrets.
	tickets map[types.NamespacedName]historyapi.Ticket
}

// New makes a client with a kubeconfig's credentials.
func New(connection *rest.Config) (*Client, error) {
	kubernetes, _, err := rest.DefaultServerUrlFor(connection)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(connection)
	if err != nil {
		return nil, err
	}
	return NewForTransport(kubernetes, transport)
}

// NewForTransport makes a client whose transport adds the credentials.
func NewForTransport(kubernetes *url.URL, transport http.RoundTripper) (*Client, error) {
	connection := &rest.Config{Host: kubernetes.String(), QPS: -1, WarningHandler: rest.NoWarnings{}}
	core, err := coreclient.NewForConfigAndClient(connection, &http.Client{Transport: transport, Timeout: patience})
	if err != nil {
		return nil, err
	}
	return &Client{
		kubernetes: kubernetes,
		transport:  transport,
		secrets:    core,
		tickets:    map[types.NamespacedName]historyapi.Ticket{},
	}, nil
}
