package apiserver

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	firstResumeDelay = 50 * time.Millisecond
	// resumeTries is how often in a row a watch is resumed in vain. Their delays add up to about 20 s.
	resumeTries = 8
)

var errClosed = errors.New("the watch keeps closing")

// isPlainWatch leaves out other encodings and streamed lists, whose clients resume a watch themselves.
func isPlainWatch(request *http.Request) bool {
	query := request.URL.Query()
	preferred, _, _ := strings.Cut(request.Header.Get("Accept"), ",")
	wantsJSON := slices.Contains([]string{"", "*/*", runtime.ContentTypeJSON}, preferred)
	isWatch := request.Method == http.MethodGet && isSet(query, "watch")
	isSpecial := slices.ContainsFunc([]string{"sendInitialEvents", "resourceVersionMatch", "continue"}, query.Has)
	return isWatch && wantsJSON && !isSpecial && request.Header.Get("Upgrade") == ""
}

// isSet reads a switch as Kubernetes does.
func isSet(query url.Values, name string) bool {
	values := query[name]
	var set bool
	_ = runtime.Convert_Slice_string_To_bool(&values, &set, nil)
	return set
}

// relay is one caller's watch. Kubernetes closes a watch that falls a few events behind, as many do when a burst of
// changes goes out to hundreds. The relay then resumes it where it stopped, and the caller sees one stream.
type relay struct {
	transport http.RoundTripper
	address   *url.URL
	query     url.Values
	out       *eventWriter
	// version is the resource version up to which the caller has been told everything.
	version string
}

func (s *server) watch(w http.ResponseWriter, request *http.Request, c *caller) error {
	query := request.URL.Query()
	r := &relay{
		transport: retrying{next: c.transport},
		address:   s.upstream.JoinPath(request.URL.Path),
		query:     query,
		out:       &eventWriter{w: impatientWriter{ResponseWriter: w, patience: s.patience}},
		version:   query.Get("resourceVersion"),
	}

	ctx := request.Context()
	if seconds, _ := strconv.ParseInt(query.Get("timeoutSeconds"), 10, 32); seconds > 0 {
		limited, cancel := context.WithTimeout(ctx, time.Duration(seconds)*time.Second)
		defer cancel()
		ctx = limited
	}

	err := r.run(ctx)
	if !r.out.started {
		// Kubernetes words its own refusal, and serves a caller who may watch but not list.
		if _, refused := errors.AsType[*apierrors.StatusError](err); refused && !isPassing(err) {
			return s.forward(w, request, c)
		}
		return err
	}
	if err != nil && ctx.Err() == nil {
		r.out.sendError(err)
	}
	return nil
}

// run returns nil when Kubernetes has ended the watch with an error event, which the caller has been sent.
func (r *relay) run(ctx context.Context) error {
	// Kubernetes' own opening events are in no order of version, so a watch that is cut among them cannot be resumed.
	if r.version == "" || r.version == "0" {
		if err := r.sendExisting(ctx); err != nil {
			return err
		}
	}

	for tries := 0; ; tries++ {
		before := r.version
		opened := time.Now()
		err := r.follow(ctx)
		if err == nil || !r.out.started || r.out.err != nil || !isPassing(err) {
			return err
		}

		if r.version != before || time.Since(opened) > time.Minute {
			tries = 0
		}
		if tries == resumeTries {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait.Jitter(firstResumeDelay<<tries, 1)):
		}
	}
}

// isPassing reports whether another try may succeed. An error that is not Kubernetes' own counts as a 502.
func isPassing(err error) bool { return slices.Contains(retriedStatuses, int(statusOf(err).Code)) }

// follow passes on the events of one watch of Kubernetes.
func (r *relay) follow(ctx context.Context) error {
	query := maps.Clone(r.query)
	query.Set("resourceVersion", r.version)
	query.Set("allowWatchBookmarks", "true") // they keep a quiet watch's version fresh enough to resume from
	response, err := r.get(ctx, query)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := r.out.start(); err != nil {
		return err
	}

	wantsBookmarks := isSet(r.query, "allowWatchBookmarks")
	events := json.NewDecoder(response.Body)
	for {
		var next event
		if err := events.Decode(&next); err != nil {
			return errClosed
		}

		if next.Type != watch.Bookmark || wantsBookmarks {
			if err := r.out.send(next); err != nil {
				return err
			}
		}
		if next.Type == watch.Error {
			return nil
		}

		var object struct{ Metadata metav1.ListMeta }
		if err := json.Unmarshal(next.Object, &object); err != nil {
			return err
		}
		r.version = object.Metadata.ResourceVersion
	}
}

// get fails with Kubernetes' Status unless the answer is 200.
func (r *relay) get(ctx context.Context, query url.Values) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.address.String()+"?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", runtime.ContentTypeJSON)
	response, err := r.transport.RoundTrip(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()

	status := metav1.Status{Status: metav1.StatusFailure, Message: response.Status}
	_ = json.NewDecoder(response.Body).Decode(&status)
	status.Code = int32(response.StatusCode)
	return nil, &apierrors.StatusError{ErrStatus: status}
}
