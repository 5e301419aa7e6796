package historyclient

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/heliostat/heliostat/internal/historyapi"
)

// patience is how long an answer may take to begin. A file may then take any time.
const patience = time.Minute

// renewalPauses come before each new reading of a Secret whose ticket was refused. The recorder renews a ticket as it
// refuses it, unless it is very busy.
var renewalPauses = []time.Duration{0, 500 * time.Millisecond, 2 * time.Second}

// pathSegment cannot lead out of the recorder's routes.
var pathSegment = regexp.MustCompile(`^[a-zA-Z0-9][-a-zA-Z0-9.]*$`)

// Call gets the route with these segments after /history/NAMESPACE/. Any answer but 200 is an error. Close the body.
func (c *Client) Call(ctx context.Context, namespace string, segments []string, query url.Values) (*http.Response, error) {
	route, err := routeOf(namespace, segments)
	if err != nil {
		return nil, err
	}
	route.RawQuery = query.Encode()

	response, err := c.callWith(ctx, types.NamespacedName{Namespace: namespace, Name: historyapi.RecordsSecret}, route)
	if apierrors.ReasonForError(err) == historyapi.NeedsOutputTicket {
		return c.callWith(ctx, types.NamespacedName{Namespace: namespace, Name: historyapi.OutputSecret}, route)
	}
	return response, err
}

func routeOf(namespace string, segments []string) (*url.URL, error) {
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%q is not a valid namespace: use only a-z, 0-9 and '-'", namespace))
	}
	for _, segment := range segments {
		if !pathSegment.MatchString(segment) {
			return nil, notFound("%q is not in the history", segment)
		}
	}

	list := &url.URL{Path: "/history/" + namespace + "/"}
	return list.JoinPath(segments...), nil
}

// callWith shows the ticket of one Secret.
func (c *Client) callWith(ctx context.Context, secret types.NamespacedName, route *url.URL) (*http.Response, error) {
	for try := 0; ; try++ {
		ticket, err := c.ticket(ctx, secret)
		if err != nil {
			return nil, err
		}
		response, err := c.send(ctx, secret.Namespace, ticket, route)
		reason := apierrors.ReasonForError(err)
		if err != nil && reason != historyapi.NeedsOutputTicket {
			c.forget(secret) // it may have been renewed, or name another Service by now
		}
		if reason != historyapi.BadTicket {
			return response, err
		}

		if try == len(renewalPauses) {
			return nil, unavailable("the recorder has not renewed the ticket in the Secret %s: "+
				"try again, or ask an administrator to look at its log", secret)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(renewalPauses[try]):
		}
	}
}

// send makes one request. Whoever may edit the Secret chooses the Service, but not the method, the port or the path.
// Kubernetes gives that Service none of the user's credentials.
func (c *Client) send(ctx context.Context, namespace string, ticket historyapi.Ticket, route *url.URL) (*http.Response, error) {
	service := fmt.Sprintf("https:%s:%d", ticket.Service.Name, historyapi.Port)
	address := c.kubernetes.JoinPath("api/v1/namespaces", ticket.Service.Namespace, "services", service, "proxy", route.Path)
	address.RawQuery = route.RawQuery

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set(historyapi.TicketHeader, ticket.Text)
	response, err := c.roundTrip(request)
	if err != nil {
		return nil, err
	}

	isRecorders := response.Header.Get(historyapi.FormatHeader) != ""
	if isRecorders && response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	if isRecorders {
		return nil, recorderRefusal(response)
	}
	return nil, proxyRefusal(response.StatusCode, namespace, ticket)
}

// roundTrip gives up on an answer that does not begin.
func (c *Client) roundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	timer := time.AfterFunc(patience, cancel)
	response, err := c.transport.RoundTrip(request.WithContext(ctx))
	wasInTime := timer.Stop()
	if err == nil {
		response.Body = cancelingBody{ReadCloser: response.Body, cancel: cancel}
		return response, nil
	}

	cancel()
	if !wasInTime {
		return nil, unavailable("the recorder did not answer within a minute: try again")
	}
	return nil, err
}

// cancelingBody ends its request's context when it is closed.
type cancelingBody struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b cancelingBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
