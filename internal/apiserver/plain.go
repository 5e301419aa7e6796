package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"k8s.io/client-go/rest"
)

// NewPlain makes the handler of the listener for callers who have no token. It serves only the v1 API, in those
// namespaces, and lends everybody the account whose token is in a file. It takes no Callers from the options.
func NewPlain(options Options, tokenFile string, namespaces []string) (http.Handler, error) {
	if len(namespaces) == 0 || slices.Contains(namespaces, "") {
		return nil, errors.New("list the namespaces that the plain listener serves, with no empty name")
	}
	if err := checkNames(namespaces...); err != nil {
		return nil, err
	}

	// client-go reads the file again every minute, since the kubelet replaces the token.
	connection := rest.AnonymousClientConfig(options.Kubernetes)
	connection.BearerTokenFile = tokenFile
	account, err := rest.TransportFor(connection)
	if err != nil {
		return nil, fmt.Errorf("the plain listener's token: %w", err)
	}
	options.Callers = anybody(account, options.AllowOrigin)

	s, err := newServer(options)
	if err != nil {
		return nil, err
	}
	s.namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
	return s.handler(http.NewServeMux()), nil
}

// anybody refuses only web pages. Any site that an admitted machine's browser opened could otherwise create pods.
func anybody(account http.RoundTripper, allowOrigin string) Callers {
	return func(request *http.Request) (http.RoundTripper, error) {
		// Callers are told apart by this header, so a made-up one would get a share of memory of its own.
		request.Header.Del("Authorization")

		origin := request.Header.Get("Origin")
		if origin != "" && origin != allowOrigin {
			return nil, forbidden("this listener serves no web page but that of --cors-allow-origin")
		}
		return account, nil
	}
}
