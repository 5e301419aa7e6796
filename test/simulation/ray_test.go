package simulation

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fake"
)

const (
	jobStartup  = 2 * time.Second
	jobDuration = 40 * time.Second
	// lastLine is what each driver prints just before it ends, so that no earlier copy of its log has it.
	lastLine = "the last line\n"
	// noticeAfter is how long Ray takes to miss a worker's heartbeats, which is less than Kubernetes takes.
	noticeAfter = 20 * time.Second
)

// head is the Ray in one head's process.
type head struct {
	*run
	process *process
	handler http.Handler
	jobs    *fake.Jobs
	serve   *fake.Serve
	version string
	// sharesState is true under GCS fault tolerance.
	sharesState bool

	// disrupted is set once a blow has hit the head itself.
	disrupted atomic.Bool
	// mutex guards the rest.
	mutex sync.Mutex
	// job is the id of the last job that a user sent.
	job string
	// failedCalls are the times of the injected failures, and lastHang is the time of the last call that hung.
	failedCalls []time.Time
	lastHang    time.Time
}

func (w *world) startHead(p *process, pod *corev1.Pod) {
	container := pod.Spec.Containers[0]
	h := &head{
		run:         w.run,
		process:     p,
		serve:       &fake.Serve{},
		version:     variable(container, "VERSION"),
		sharesState: pod.Annotations[rayv1.AnnotationFaultTolerance] == "true",
	}
	h.jobs = &fake.Jobs{
		Session:  fmt.Sprint("session-", len(w.processes)),
		Startup:  jobStartup,
		Duration: jobDuration,
		Started:  h.jobStarted,
	}
	h.handler = fake.RequireToken(w.tokenOf(container), fake.Head(h.jobs, h.serve))

	w.checkNewHead(h)
	p.head = h
	w.heads.Store(p.cluster, h)
}

// tokenOf is the token that the kubelet would give a container as it starts, or empty.
func (w *world) tokenOf(container corev1.Container) string {
	for _, v := range container.Env {
		if v.Name != "RAY_AUTH_TOKEN" {
			continue
		}
		source := v.ValueFrom.SecretKeyRef
		if secret := one[corev1.Secret](w.store, "Secret", source.Name); secret != nil {
			return string(secret.Data[source.Key])
		}
	}
	return ""
}

// headOf is the head that a cluster's name leads to, or nil if that cannot be reached.
func (w *world) headOf(cluster string) *head {
	found, _ := w.heads.Load(cluster)
	if h, known := found.(*head); known && h.process.reachable() {
		return h
	}
	return nil
}

func (h *head) answer(request *http.Request, path string) *http.Response {
	request = request.Clone(request.Context())
	request.URL.Path = path
	if request.Method == http.MethodPut && strings.HasPrefix(path, "/api/serve/") {
		config := must(io.ReadAll(request.Body))
		request.Body = io.NopCloser(bytes.NewReader(config))
		h.checkConfig(string(config))
	}

	recorder := httptest.NewRecorder()
	h.handler.ServeHTTP(recorder, request)
	return recorder.Result()
}

func (h *head) jobStarted(id string) {
	if strings.HasPrefix(id, "heliostat-") {
		return
	}
	h.note("Ray starts the job %s on %s", id, h.process.name)
	h.checkNewRun(id)
	h.past.headOfJob.Store(id, h)
	time.AfterFunc(jobStartup+jobDuration-time.Millisecond, func() { h.jobs.Print(id, lastLine) })

	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.job = id
}

func (h *head) noteFailure() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.failedCalls = append(h.failedCalls, time.Now())
}

func (h *head) noteHang() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.lastHang = time.Now()
}

// runRay has workers join their heads, and the submitters do their work.
func (w *world) runRay() {
	for _, pod := range each[corev1.Pod](w.store, "Pod") {
		p := w.processOf(pod)
		switch {
		case p == nil || !p.reachable():
			continue
		case p.submitter != nil:
			w.runSubmitter(pod, p)
		case p.head == nil:
			p.joined = w.headOf(p.cluster)
		}
	}
}

// disrupt tells Ray of a blow to a process. The loss of a worker fails the driver, as it does one whose actor was there.
func (w *world) disrupt(p *process) {
	if p.head != nil {
		p.head.disrupted.Store(true)
		w.past.headsDisrupted.Add(1)
		w.past.record(p.cluster, headDisrupted)
	}
	h := p.joined
	if h == nil {
		return
	}

	how, delay := fake.Terminated, time.Second
	if p.node.lost.Load() {
		how, delay = fake.Vanished, noticeAfter
	}
	job := h.lastJob()
	time.AfterFunc(delay, func() {
		if how == fake.Vanished && p.reachable() {
			return // it was back in time
		}
		h.jobs.LoseNode(how)
		h.jobs.Print(job, lastLine)
		h.jobs.Exit(job, 1)
	})
}

func (h *head) lastJob() string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.job
}
