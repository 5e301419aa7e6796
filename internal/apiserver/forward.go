package apiserver

import (
	"bytes"
	"io"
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
	"github.com/heliostat/heliostat/internal/workdir"
)

const (
	readRetries     = 3
	firstRetryDelay = 500 * time.Millisecond
)

var (
	// passedOn leaves out whatever could speak for another user, or for this server.
	passedOn = []string{
		"Accept", "Accept-Encoding", "Content-Type", "Range", "X-Ray-Authorization",
		"Connection", "Upgrade", "Sec-Websocket-Key", "Sec-Websocket-Version", "Sec-Websocket-Extensions",
	}
	// passedBack leaves out whatever a Ray head could set for this server's origin, such as a cookie.
	passedBack = []string{
		"Content-Type", "Content-Length", "Content-Encoding", "Content-Range", "Content-Disposition", "Location", "Retry-After", "Warning", "Audit-Id",
		"Connection", "Upgrade", "Sec-Websocket-Accept", "Sec-Websocket-Extensions",
	}
	retried = []int{
		http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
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
	for try := 0; ; try++ {
		response, err := r.next.RoundTrip(request)
		if err != nil || request.Method != http.MethodGet || request.ContentLength != 0 || try == readRetries || !slices.Contains(retried, response.StatusCode) {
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
	(&httputil.ReverseProxy{
		Transport: retrying{c.transport}, FlushInterval: -1,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.RawPath = ""
			r.SetURL(s.upstream)
			keepOnly(r.Out.Header, passedOn)
		},
		ModifyResponse: func(response *http.Response) error {
			keepOnly(response.Header, passedBack)
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { fail(w, err) },
	}).ServeHTTP(w, request)
	return nil
}

var objectPath = regexp.MustCompile(`^/apis/ray\.io/v1/namespaces/([^/]+)/(rayclusters|rayjobs|rayservices|raycronjobs)(/[^/]+)?/?$`)

func (s *server) rayObjects(w http.ResponseWriter, request *http.Request, c *caller) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxBody))
	if err != nil {
		return err
	}
	writes := request.Method == http.MethodPost || request.Method == http.MethodPut
	if path := objectPath.FindStringSubmatch(request.URL.Path); path != nil && writes && bytes.Contains(body, []byte(templateField)) {
		if body, err = expandTemplates(request.Context(), c, path[1], path[2], body); err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/json")
	}
	request.Body, request.ContentLength, request.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	return s.forward(w, request, c)
}

func (s *server) events(w http.ResponseWriter, request *http.Request, c *caller) error {
	query := request.URL.Query()
	own, err := fields.ParseSelector(query.Get("fieldSelector"))
	if err != nil {
		return apierrors.NewBadRequest("fieldSelector: " + err.Error())
	}
	query.Set("fieldSelector", strings.TrimSuffix("regarding.apiVersion="+rayv1.GroupVersion.String()+","+own.String(), ","))
	request.URL.RawQuery, request.Body, request.ContentLength = query.Encode(), nil, 0
	return s.forward(w, request, c)
}

var serviceReference = regexp.MustCompile(`^(?:https?:)?([a-z0-9][-a-z0-9]*)(?::[-a-z0-9]*)?$`)

// proxy reaches Ray's Services, and no other. They are known by their owner, since users can set any label.
func (s *server) proxy(w http.ResponseWriter, request *http.Request, c *caller) error {
	reference := request.PathValue("service")
	name := serviceReference.FindStringSubmatch(reference)
	if parts := strings.Split(reference, ":"); name != nil && len(parts) == 2 {
		name[1] = parts[0] // Kubernetes reads two parts as name:port, even if the first looks like a scheme
	}
	if name == nil {
		return apierrors.NewBadRequest("write the Service as [scheme:]name[:port]")
	}
	service := &corev1.Service{}
	if err := c.Get(request.Context(), client.ObjectKey{Namespace: request.PathValue("namespace"), Name: name[1]}, service); err != nil {
		return err
	}
	if owner := metav1.GetControllerOf(service); owner == nil || !strings.HasPrefix(owner.APIVersion, rayv1.GroupVersion.Group+"/") {
		return apierrors.NewNotFound(corev1.Resource("services"), service.Name)
	}
	if request.ContentLength > workdir.MaxSize {
		return &http.MaxBytesError{}
	}
	// Users' code runs on the head. The sandbox gives its pages an origin of their own, apart from the console's.
	w.Header().Set("Content-Security-Policy", "sandbox allow-scripts allow-forms allow-downloads")
	request.Body = http.MaxBytesReader(w, request.Body, workdir.MaxSize)
	return s.forward(w, request, c)
}
