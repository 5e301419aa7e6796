package apiserver

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/owner"
	"github.com/heliostat/heliostat/internal/rerun"
)

// reviewTimeout bounds the wait for Kubernetes to check a token.
const reviewTimeout = 10 * time.Second

// Callers gives the way to Kubernetes that has the credentials of whoever sent a request.
type Callers func(*http.Request) (http.RoundTripper, error)

func bearerToken(request *http.Request) string {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// tokenDigest tells apart the callers whom Kubernetes does not name.
func tokenDigest(request *http.Request) string {
	digest := sha256.Sum256([]byte(bearerToken(request)))
	return string(digest[:])
}

// BearerTokens passes each caller's own token on. Kubernetes then says who that is, and what they may do.
func BearerTokens(connection *rest.Config) (Callers, error) {
	anonymous, err := rest.TransportFor(withSmallBuffers(rest.AnonymousClientConfig(connection)))
	if err != nil {
		return nil, err
	}

	return func(request *http.Request) (http.RoundTripper, error) {
		// Kubernetes would take a token with a space for none at all, and let the caller in as anonymous.
		token := bearerToken(request)
		if token == "" || strings.ContainsAny(token, " \t") {
			return nil, apierrors.NewUnauthorized("send a Kubernetes token in the header `Authorization: Bearer TOKEN`")
		}
		return transport.NewBearerAuthRoundTripper(token, anonymous), nil
	}, nil
}

// OneUser lends a kubeconfig's credentials to the page at one address that knows a secret, and to no other.
func OneUser(connection *rest.Config, address, secret string) (Callers, error) {
	own, err := rest.TransportFor(connection)
	if err != nil {
		return nil, err
	}

	return func(request *http.Request) (http.RoundTripper, error) {
		// Another name for this address belongs to another site, even if its DNS points here.
		ownHost := request.Host == address
		origin := request.Header.Get("Origin")
		ownOrigin := origin == "" || origin == "http://"+address
		knowsSecret := subtle.ConstantTimeCompare([]byte(bearerToken(request)), []byte(secret)) == 1
		if !ownHost || !ownOrigin || !knowsSecret {
			return nil, apierrors.NewUnauthorized("open the link that `kubectl ray ui` printed")
		}
		return own, nil
	}, nil
}

// caller has clients with one request's credentials.
type caller struct {
	client.Client
	core          coreclient.CoreV1Interface
	authorization authorizationclient.AuthorizationV1Interface
	transport     http.RoundTripper

	// name is asked for only if the request has a body. It is empty if Kubernetes does not give it.
	name   string
	memory *reservation
}

// identify fails unless Kubernetes accepts the credentials. The name is empty if it does so, but gives no name.
func (c *caller) identify(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()

	name, err := owner.Caller(ctx, c)
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || errors.Is(err, owner.ErrNoName) {
		return "", nil
	}
	return name, err
}

// knownKinds takes the place of API discovery, for which this server would need an identity of its own.
var knownKinds = sync.OnceValues(func() (*runtime.Scheme, meta.RESTMapper) {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientscheme.AddToScheme(scheme))
	utilruntime.Must(rayv1.AddToScheme(scheme))
	utilruntime.Must(poolv1.AddToScheme(scheme))

	mapper := meta.NewDefaultRESTMapper(nil)
	for kind := range scheme.AllKnownTypes() {
		scope := meta.RESTScopeNamespace
		if kind.Kind == "SelfSubjectReview" {
			scope = meta.RESTScopeRoot
		}
		mapper.Add(kind, scope)
	}
	for _, kind := range rerun.WorkloadKinds {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	return scheme, mapper
})

func newCaller(upstream *url.URL, credentials http.RoundTripper) (*caller, error) {
	connection := &rest.Config{
		Host:           upstream.String(),
		QPS:            -1,
		WarningHandler: rest.NoWarnings{},
	}
	httpClient := &http.Client{Transport: credentials}

	core, err := coreclient.NewForConfigAndClient(connection, httpClient)
	if err != nil {
		return nil, err
	}
	authorization, err := authorizationclient.NewForConfigAndClient(connection, httpClient)
	if err != nil {
		return nil, err
	}

	scheme, mapper := knownKinds()
	objects, err := client.New(connection, client.Options{Scheme: scheme, Mapper: mapper, HTTPClient: httpClient})
	if err != nil {
		return nil, err
	}
	return &caller{Client: objects, core: core, authorization: authorization, transport: credentials}, nil
}

func checkNames(names ...string) error {
	for _, name := range names {
		if name != "" && len(validation.IsDNS1123Subdomain(name)) > 0 {
			return badRequest("%q is not a valid Kubernetes name: use only a-z, 0-9, '-' and '.'", name)
		}
	}
	return nil
}

func keyOf(request *http.Request) client.ObjectKey {
	return client.ObjectKey{Namespace: request.PathValue("namespace"), Name: request.PathValue("name")}
}
