package released

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/heliostat/heliostat/test/fake"
)

// Head is the fake Ray in one head pod. Its state can be recorded and restored.
type Head struct {
	http.Handler
	Jobs  *fake.Jobs
	Serve *fake.Serve

	mutex   sync.Mutex
	started []string
}

// unusedCluster is what Ray answers to the questions of an idlePolicy when nothing runs.
var unusedCluster = map[string]string{
	"GET /api/component_activities": `{"driver": {"is_active": "INACTIVE"}}`,
	"GET /api/jobs/{$}":             `[]`,
	"GET /api/v0/actors":            `{"result": true, "data": {"result": {"num_filtered": 0, "result": []}}}`,
}

func newHead(session string, jobDuration time.Duration) *Head {
	head := &Head{Serve: &fake.Serve{}}
	head.Jobs = &fake.Jobs{
		Session:  session,
		Duration: jobDuration,
		Started:  head.noteStart,
	}

	mux := http.NewServeMux()
	mux.Handle("/", fake.Head(head.Jobs, head.Serve))
	for pattern, answer := range unusedCluster {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) })
	}
	head.Handler = mux
	return head
}

func (h *Head) noteStart(id string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.started = append(h.started, id)
}

// State is what the head has been given so far.
func (h *Head) State() HeadState {
	var state HeadState
	if configs := h.Serve.Received(); len(configs) > 0 {
		state.ServeConfig = configs[len(configs)-1]
	}

	h.mutex.Lock()
	defer h.mutex.Unlock()
	state.Jobs = slices.Clone(h.started)
	return state
}

func (h *Head) restore(state HeadState) {
	for _, id := range state.Jobs {
		h.Jobs.Submit(id)
	}
	if state.ServeConfig == "" {
		return
	}

	const path = "/api/serve/applications/"
	h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPut, path, strings.NewReader(state.ServeConfig)))
	// The fake's applications are DEPLOYING until they have been looked at once.
	h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil))
}
