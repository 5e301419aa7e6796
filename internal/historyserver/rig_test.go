package historyserver_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historyapi"
	"github.com/heliostat/heliostat/internal/historyserver"
	"github.com/heliostat/heliostat/test/fake/fakehistory"
)

var morning = time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)

// rig calls the routes directly, over the sample runs in the namespace ml.
type rig struct {
	*fakehistory.History
	fakehistory.Samples
	t       *testing.T
	tickets *historyserver.Tickets
	handler http.Handler
}

func newRig(t *testing.T) *rig {
	stored := fakehistory.New(t)
	r := &rig{History: stored, Samples: stored.AddSamples("ml", morning), t: t}
	r.restart()
	require.NoError(t, r.tickets.Issue(t.Context(), "ml"))
	return r
}

func (r *rig) restart() {
	r.tickets = historyserver.NewTickets(r.Secrets.Client(), fakehistory.Service)
	r.handler = historyserver.New(r.Store, r.tickets)
}

func (r *rig) ticket(namespace, secret string) string {
	ticket, err := historyapi.TicketIn(r.Secrets.Get(namespace, secret))
	require.NoError(r.t, err)
	return ticket.Text
}

func (r *rig) request(ticket, path string) *http.Request {
	request := httptest.NewRequestWithContext(r.t.Context(), http.MethodGet, path, nil)
	request.Header.Set(historyapi.TicketHeader, ticket)
	return request
}

func (r *rig) getWith(ticket, path string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	r.handler.ServeHTTP(answer, r.request(ticket, path))
	return answer
}

// get has a viewer's ticket.
func (r *rig) get(path string) *httptest.ResponseRecorder {
	return r.getWith(r.ticket("ml", historyapi.RecordsSecret), path)
}

func list[T any](r *rig, path string) history.List[T] {
	answer := r.get(path)
	require.Equal(r.t, http.StatusOK, answer.Code, answer.Body.String())
	var items history.List[T]
	require.NoError(r.t, json.Unmarshal(answer.Body.Bytes(), &items))
	return items
}

func pathOf(key history.Key) string { return "/history/" + key.Namespace + "/" + key.ID }
