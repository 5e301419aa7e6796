//go:build browser

package browser

import (
	"net/http"
	"net/http/httptest"
	"regexp"

	"github.com/heliostat/heliostat/internal/apiserver"
)

// proxyPath has a Service's namespace, its name, and the path that the Service is asked for.
var proxyPath = regexp.MustCompile(`^/api/v1/namespaces/([^/]+)/services/(?:https:)?([^:/]+)[^/]*/proxy(.*)$`)

// serveService answers what Kubernetes' services/proxy would send to a Service, such as a head's with fake.Head.
// The Service itself need not exist.
func (c *console) serveService(namespace, name string, handler http.Handler) {
	server := httptest.NewServer(handler)
	c.T.Cleanup(server.Close)
	c.services.Store(namespace+"/"+name, server.Listener.Addr().String())
}

func (c *console) withServices(callers apiserver.Callers) apiserver.Callers {
	return func(request *http.Request) (http.RoundTripper, error) {
		kubernetes, err := callers(request)
		return serviceProxy{console: c, kubernetes: kubernetes}, err
	}
}

// serviceProxy takes the place of services/proxy, which refuses to reach a loopback address.
type serviceProxy struct {
	console    *console
	kubernetes http.RoundTripper
}

func (p serviceProxy) RoundTrip(request *http.Request) (*http.Response, error) {
	match := proxyPath.FindStringSubmatch(request.URL.Path)
	if match == nil {
		return p.kubernetes.RoundTrip(request)
	}
	address, isServed := p.console.services.Load(match[1] + "/" + match[2])
	if !isServed {
		return p.kubernetes.RoundTrip(request)
	}

	// Kubernetes still judges the caller's rights.
	trial := request.Clone(request.Context())
	trial.Body = nil
	trial.ContentLength = 0
	verdict, err := p.kubernetes.RoundTrip(trial)
	if err != nil || verdict.StatusCode == http.StatusUnauthorized || verdict.StatusCode == http.StatusForbidden {
		return verdict, err
	}
	_ = verdict.Body.Close()

	proxied := request.Clone(request.Context())
	proxied.URL.Scheme = "http"
	proxied.URL.Host = address.(string)
	proxied.URL.Path = match[3]
	proxied.Header.Del("Authorization")
	return http.DefaultTransport.RoundTrip(proxied)
}
