package apiserver

import (
	"net/http"
	"net/http/httputil"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
)

const (
	readRetries     = 3
	firstRetryDelay = 500 * time.Millisecond
)

var (
	// passedOn are the request headers that Kubernetes gets. None can speak for another user, or for this server.
	passedOn = []string{
		"Accept", "Accept-Encoding", "Content-Type", "Range", "X-Ray-Authorization",
		"Connection", "Upgrade", "Sec-Websocket-Key", "Sec-Websocket-Version", "Sec-Websocket-Extensions",
	}
	// passedBack are the response headers that the caller gets. With none of them can a Ray head set anything,
	// such as a cookie, for this server's origin.
	passedBack = []string{
		"Content-Type", "Content-Length", "Content-Encoding", "Content-Range", "Content-Disposition",
		"Location", "Retry-After", "Warning", "Audit-Id",
		"Connection", "Upgrade", "Sec-Websocket-Accept", "Sec-Websocket-Extensions",
	}
	retriedStatuses = []int{
		http.StatusRequestTimeout,
		http.StatusTooManyRequests,
		http.StatusInternalServerError,
		http.StatusBadGateway,
		http.StatusServiceUnavailable,
		http.StatusGatewayTimeout,
	}
)

func keepOnly(headers http.Header, names []string) {
	for name := range headers {
		if !slices.Contains(names, name) {
			delete(headers, name)
		}
	}
}

// retrying repeats reads only: a write that failed may have taken effect.
type retrying struct{ next http.RoundTripper }

func (r retrying) RoundTrip(request *http.Request) (*http.Response, error) {
	isRead := request.Method == http.MethodGet && request.ContentLength == 0
	if !isRead {
		return r.next.RoundTrip(request)
	}

	for try := 0; ; try++ {
		response, err := r.next.RoundTrip(request)
		if err != nil || try == readRetries || !slices.Contains(retriedStatuses, response.StatusCode) {
			return response, err
		}
		_ = response.Body.Close()

		select {
		case <-request.Context().Done():
			return nil, request.Context().Err()
		case <-time.After(firstRetryDelay << try):
		}
	}
}

// forward sends a request on under its decoded path, which is the one that was checked, and streams the answer.
func (s *server) forward(w http.ResponseWriter, request *http.Request, c *caller) error {
	proxy := &httputil.ReverseProxy{
		Transport:     retrying{next: c.transport},
		FlushInterval: -1, // a watch's events go out at once
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.RawPath = ""
			r.SetURL(s.upstream)
			keepOnly(r.Out.Header, passedOn)
		},
		ModifyResponse: func(response *http.Response) error {
			keepOnly(response.Header, passedBack)
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { fail(w, request, err) },
	}
	proxy.ServeHTTP(impatientWriter{ResponseWriter: w, patience: s.patience}, request)
	return nil
}

// events forwards a list or watch of events, narrowed to those about Ray objects.
// A field selector cannot name two API versions, so the events of pools are for a caller who asks for theirs.
func (s *server) events(w http.ResponseWriter, request *http.Request, c *caller) error {
	if _, err := readBody(w, request, c); err != nil {
		return err
	}
	replaceBody(request, nil)

	query := request.URL.Query()
	given, err := fields.ParseSelector(query.Get("fieldSelector"))
	if err != nil {
		return badRequest("fieldSelector is not valid: %v", err)
	}

	const versionField = "regarding.apiVersion"
	version := rayv1.GroupVersion
	if asked, _ := given.RequiresExactMatch(versionField); asked == poolv1.GroupVersion.String() {
		version = poolv1.GroupVersion
	}

	selector := versionField + "=" + version.String()
	if terms := given.String(); terms != "" {
		selector += "," + terms
	}
	query.Set("fieldSelector", selector)

	request.URL.RawQuery = query.Encode()
	return s.forward(w, request, c)
}

var serviceReference = regexp.MustCompile(`^(?:https?:)?([a-z0-9][-a-z0-9]*)(?::[-a-z0-9]*)?$`)

// serviceName reads [scheme:]name[:port] as Kubernetes does.
func serviceName(reference string) (string, error) {
	match := serviceReference.FindStringSubmatch(reference)
	if match == nil {
		return "", badRequest("write the Service as [scheme:]name[:port]")
	}

	// Two parts are name:port, even if the first looks like a scheme.
	if parts := strings.Split(reference, ":"); len(parts) == 2 {
		return parts[0], nil
	}
	return match[1], nil
}

// belongsToRay goes by the Service's owner, because users can set any label.
func belongsToRay(service *corev1.Service) bool {
	owner := metav1.GetControllerOf(service)
	return owner != nil && strings.HasPrefix(owner.APIVersion, rayv1.GroupVersion.Group+"/")
}

// proxy reaches Ray's Services, and no others.
func (s *server) proxy(w http.ResponseWriter, request *http.Request, c *caller) error {
	name, err := serviceName(request.PathValue("service"))
	if err != nil {
		return err
	}

	service := &corev1.Service{}
	key := client.ObjectKey{Namespace: request.PathValue("namespace"), Name: name}
	if err := c.Get(request.Context(), key, service); err != nil {
		return err
	}
	if !belongsToRay(service) {
		return apierrors.NewNotFound(corev1.Resource("services"), service.Name)
	}
	if err := streamBody(w, request, c); err != nil {
		return err
	}

	// Users' code runs on the head. The sandbox gives its pages an origin of their own, apart from the console's.
	w.Header().Set("Content-Security-Policy", "sandbox allow-scripts allow-forms allow-downloads")
	return s.forward(w, request, c)
}
