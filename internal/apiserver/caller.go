package apiserver

import (
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// Callers gives the way to Kubernetes that has the credentials of whoever sent a request.
type Callers func(*http.Request) (http.RoundTripper, error)

func bearerToken(request *http.Request) string {
	if scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// BearerTokens passes each caller's own token on. Kubernetes then says who that is, and what they may do.
func BearerTokens(connection *rest.Config) (Callers, error) {
	anonymous, err := rest.TransportFor(rest.AnonymousClientConfig(connection))
	return func(request *http.Request) (http.RoundTripper, error) {
		// Kubernetes would take a token with a space for none at all, and let the caller in as anonymous.
		token := bearerToken(request)
		if token == "" || strings.ContainsAny(token, " \t") {
			return nil, apierrors.NewUnauthorized("send a Kubernetes token in the header `Authorization: Bearer TOKEN`")
		}
		return transport.NewBearerAuthRoundTripper(token, anonymous), nil
	}, err
}

// OneUser lends a kubeconfig's credentials to the page at one address that knows a secret, and to no other.
func OneUser(connection *rest.Config, address, secret string) (Callers, error) {
	own, err := rest.TransportFor(connection)
	return func(request *http.Request) (http.RoundTripper, error) {
		// Another name for this address is another site's, though its DNS may point here.
		origin := request.Header.Get("Origin")
		if request.Host != address || origin != "" && origin != "http://"+address || subtle.ConstantTimeCompare([]byte(bearerToken(request)), []byte(secret)) != 1 {
			return nil, apierrors.NewUnauthorized("open the link that `kubectl ray ui` printed")
		}
		return own, nil
	}, err
}

// caller has clients with one request's credentials.
type caller struct {
	client.Client
	core      coreclient.CoreV1Interface
	transport http.RoundTripper
}

// knownKinds spares a discovery, which would need an identity.
var knownKinds = sync.OnceValues(func() (*runtime.Scheme, meta.RESTMapper) {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientscheme.AddToScheme(scheme))
	utilruntime.Must(rayv1.AddToScheme(scheme))
	mapper := meta.NewDefaultRESTMapper(nil)
	for kind := range scheme.AllKnownTypes() {
		scope := meta.RESTScopeNamespace
		if kind.Kind == "SelfSubjectReview" {
			scope = meta.RESTScopeRoot
		}
		mapper.Add(kind, scope)
	}
	return scheme, mapper
})

func newCaller(upstream *url.URL, credentials http.RoundTripper) (c *caller, err error) {
	scheme, mapper := knownKinds()
	connection, httpClient := &rest.Config{Host: upstream.String(), QPS: -1, WarningHandler: rest.NoWarnings{}}, &http.Client{Transport: credentials}
	c = &caller{transport: credentials}
	if c.core, err = coreclient.NewForConfigAndClient(connection, httpClient); err == nil {
		c.Client, err = client.New(connection, client.Options{Scheme: scheme, Mapper: mapper, HTTPClient: httpClient})
	}
	return c, err
}

func checkNames(names ...string) error {
	for _, name := range names {
		if name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
			return apierrors.NewBadRequest(fmt.Sprintf("%q is no Kubernetes name", name))
		}
	}
	return nil
}

func keyOf(request *http.Request) client.ObjectKey {
	return client.ObjectKey{Namespace: request.PathValue("namespace"), Name: request.PathValue("name")}
}
