package ray

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

const (
	servePath = "/api/serve/applications/"
	// deployTimeout allows for the first config, which starts Serve.
	deployTimeout = 90 * time.Second
)

// Deploy replaces Serve's config.
func (c Client) Deploy(ctx context.Context, config string) error {
	return c.call(ctx, request{method: http.MethodPut, path: servePath, body: config, timeout: deployTimeout}, ignoreBody)
}

// validationError is how Serve's verdict on a config starts, with pydantic 1 and with pydantic 2.
var validationError = regexp.MustCompile(`^(ValidationError\(|\d+ validation errors? for )`)

// InvalidConfig reports whether Deploy has failed for the config itself. Serve answers 400 for any error of its
// controller too, such as a time-out of the GCS.
func InvalidConfig(err error) bool {
	answer, ok := errors.AsType[*statusError](err)
	return ok && answer.code == http.StatusBadRequest && validationError.MatchString(answer.body)
}

// ProbeProxy asks a Serve proxy, and not a dashboard, whether it is healthy. It also gives the connection that it has
// used, for the caller to watch and to close. That is nil unless it leads straight to the pod, as DirectHTTP's do.
func (c Client) ProbeProxy(ctx context.Context, limit time.Duration) (*Connection, error) {
	var used atomic.Pointer[Connection]
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		connection, _ := info.Conn.(*Connection)
		used.Store(connection)
	}})

	err := c.call(ctx, request{method: http.MethodGet, path: "/-/healthz", timeout: limit}, skipShortBody)
	return used.Load(), err
}

// skipShortBody reads to the end of an answer, since Go would otherwise close its connection.
func skipShortBody(_ context.Context, body io.Reader) error {
	const short = 1 << 10
	_, _ = io.CopyN(io.Discard, body, short) // the status says enough without it
	return nil
}

// StoppedOnTheWay reports whether an error is the API server's own, and so says nothing about the pod behind its proxy.
func StoppedOnTheWay(err error) bool {
	answer, ok := errors.AsType[*statusError](err)
	if !ok {
		return false
	}
	var status struct{ Kind, Message string }
	if err := json.Unmarshal([]byte(answer.body), &status); err != nil || status.Kind != "Status" {
		return false
	}

	triedThePod := strings.HasPrefix(status.Message, "error trying to reach service")
	tunnelIsDown := strings.Contains(status.Message, "No agent available") // Konnectivity's words
	return !triedThePod || tunnelIsDown
}
