// Package historyserver serves the records to whoever has a namespace's ticket. docs/apiserver.md lists the routes.
package historyserver

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyapi"
	"github.com/heliostat/heliostat/internal/historystore"
)

type server struct {
	store   *historystore.Store
	tickets *Tickets

	// loads are the requests that hold a whole record or list in memory.
	loads *gate
	// downloads and searches hold only a buffer, but for long.
	downloads *gate
	searches  *gate
}

// New makes the handler of every route.
func New(store *historystore.Store, tickets *Tickets) http.Handler {
	s := &server{store: store, tickets: tickets, loads: newGate(3, 2), downloads: newGate(32, 8), searches: newGate(4, 2)}

	const (
		run     = "GET /history/{namespace}/{id}"
		attempt = run + "/attempts/{attempt}"
	)
	mux := http.NewServeMux()
	mux.Handle("GET /history/{namespace}/{$}", s.ticketed(s.loaded(s.runs)))
	mux.Handle(run, s.ticketed(s.loaded(s.record)))
	mux.Handle(run+"/objects", s.ticketed(s.loaded(s.objects)))
	mux.Handle(attempt+"/{list}", s.ticketed(s.loaded(s.items)))
	mux.Handle(attempt+"/files/{file}", s.ticketed(s.download))
	mux.Handle(attempt+"/files/{file}/search", s.ticketed(s.search))
	mux.HandleFunc("/", refuseUnknownRoute)

	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		setHeaders(w.Header())
		mux.ServeHTTP(w, request)
	})
}

// setHeaders keeps a browser from rendering or keeping an answer: users' code wrote what is in it.
func setHeaders(headers http.Header) {
	headers.Set(historyapi.FormatHeader, strconv.Itoa(history.Format))
	headers.Set("Content-Security-Policy", "default-src 'none'; sandbox")
	headers.Set("X-Content-Type-Options", "nosniff")
	headers.Set("Cache-Control", "no-store")
}

func refuseUnknownRoute(w http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodGet {
		fail(w, historyapi.Failure(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed, "the history can only be read: use GET"))
		return
	}
	fail(w, notFound("the history has no such route"))
}

// call is a request whose ticket is good.
type call struct {
	*http.Request
	// key has no ID in a list of runs.
	key         history.Key
	query       url.Values
	opensOutput bool
}

// route answers one call, or returns the error to answer with.
type route func(context.Context, http.ResponseWriter, call) error

func (s *server) ticketed(next route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		c, err := s.admit(request)
		if err == nil {
			err = next(request.Context(), w, c)
		}
		if err != nil && request.Context().Err() == nil {
			fail(w, err)
		}
	})
}

// admit checks the ticket before anything else, so that a refusal tells nothing of what is stored.
func (s *server) admit(request *http.Request) (call, error) {
	key := history.Key{Namespace: request.PathValue("namespace"), ID: request.PathValue("id")}
	ticket := request.Header.Get(historyapi.TicketHeader)
	secret, isGood := s.tickets.signer.verify(ticket, key.Namespace, time.Now())
	if !isGood {
		if ticket != "" && len(validation.IsDNS1123Label(key.Namespace)) == 0 {
			s.tickets.renew(request.Context(), key.Namespace)
		}
		return call{}, historyapi.Failure(http.StatusForbidden, historyapi.BadTicket,
			"send the current ticket of the namespace's Secret %s in the header %s", historyapi.RecordsSecret, historyapi.TicketHeader)
	}

	query, err := url.ParseQuery(request.URL.RawQuery)
	if err != nil {
		return call{}, badRequest("the query is not valid: %v", err)
	}
	if _, isStored := s.store.Summary(key); key.ID != "" && !isStored {
		return call{}, notFound("the history of the namespace %s has no run %q: it may have expired", key.Namespace, key.ID)
	}
	return call{Request: request, key: key, query: query, opensOutput: secret == historyapi.OutputSecret}, nil
}

func (c call) attempt() (historystore.Attempt, error) {
	number, err := strconv.Atoi(c.PathValue("attempt"))
	if err != nil || number < 1 {
		return historystore.Attempt{}, badRequest("the attempt must be a whole number, from 1")
	}
	return historystore.Attempt{Key: c.key, Number: number}, nil
}
