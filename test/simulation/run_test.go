package simulation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/operator"
	"github.com/heliostat/heliostat/test/driver"
	"github.com/heliostat/heliostat/test/fixture"
)

// faults is what goes wrong in one run.
type faults struct {
	seed uint64
	// crashAfter is the write after which the operator dies, before it hears the answer.
	crashAfter int64
	// lag is the most that a watch event is late.
	lag time.Duration
	// failures is the share of calls that fail. Half of those take effect all the same.
	failures float64
	// crashes is the share of writes after which the operator dies.
	crashes float64
	killing bool
	// rival runs a second operator beside the first, as if the lease did not work.
	rival bool
}

// stormLength is how long the random faults last, so that a run can converge.
const stormLength = 5 * time.Minute

// run is one scenario under one set of faults, on a clock of its own.
type run struct {
	*driver.Driver
	faults
	store *store
	heads sync.Map
	calm  atomic.Bool
	// writes counts the operator's, to Kubernetes and to Ray.
	writes atomic.Int64

	mutex    sync.Mutex
	random   *rand.Rand
	broken   []string
	happened sync.Map
	mostPods map[string]int
}

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t(request) }

func connect(t transport) *rest.Config {
	return &rest.Config{Host: "http://127.0.0.1", Transport: t, ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
}

func (r *run) roll() float64 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.random.Float64()
}

func (r *run) happens(chance float64) bool { return !r.calm.Load() && r.roll() < chance }

// simulate returns the number of writes, and the promises that were broken.
func simulate(t *testing.T, play scenario, f faults) (writes int64, broken []string) {
	synctest.Test(t, func(t *testing.T) {
		r := &run{faults: f, random: rand.New(rand.NewPCG(f.seed, 0)), mostPods: map[string]int{}}
		r.store = &store{objects: map[string]*object{}, changed: make(chan struct{}), check: r.checkChange}
		admin, err := driver.NewClient(connect(func(request *http.Request) (*http.Response, error) { return r.store.serve(request, nil), nil }))
		require.NoError(t, err)
		r.Driver = &driver.Driver{T: t, Client: admin, Namespace: "ns", Name: "c", Patience: 20 * time.Minute}

		ctx, cancel := context.WithCancel(context.Background())
		var running sync.WaitGroup
		defer func() {
			cancel()
			running.Wait()
			time.Sleep(time.Hour) // for whatever is still on a timer
			writes, broken = r.writes.Load(), r.broken
		}()
		running.Go(func() { r.playKubernetes(ctx) })
		running.Go(func() { r.keepOperatorRunning(ctx) })
		running.Go(func() { r.storm(ctx) })
		if f.rival {
			running.Go(func() { r.keepOperatorRunning(ctx) })
			r.CreateCluster()
			time.Sleep(time.Minute)
			r.Edit(fixture.Replicas(8))
			time.Sleep(time.Minute)
			return
		}
		r.checkEnd(play(r))
	})
	return writes, broken
}

func (r *run) storm(ctx context.Context) {
	for end := time.Now().Add(stormLength); time.Now().Before(end) && ctx.Err() == nil; {
		time.Sleep(time.Duration(r.roll() * float64(time.Minute)))
		if pods, _ := r.store.list("Pod", labels.Everything()); r.killing && !r.calm.Load() && len(pods) > 0 {
			r.kill(pods[int(r.roll()*float64(len(pods)))].GetName())
		}
	}
	r.calm.Store(true)
}

// checkEnd checks convergence, then silence, and then that deleting the objects leaves nothing.
func (r *run) checkEnd(converged func()) {
	r.calm.Store(true)
	time.Sleep(11 * time.Minute) // a pod's failure stays in status for ten
	converged()
	before := r.writes.Load()
	time.Sleep(6 * time.Minute)
	if r.writes.Load() != before && (r.crashAfter <= before || r.crashAfter > r.writes.Load()) {
		r.broke("%d writes after everything had settled", r.writes.Load()-before)
	}
	for _, cluster := range each[rayv1.RayCluster](r, rayv1.KindRayCluster) {
		pods, _ := r.store.list("Pod", labels.SelectorFromSet(labels.Set{rayv1.LabelCluster: cluster.Name}))
		if len(pods) != 1+int(cluster.Status.DesiredWorkerReplicas) {
			r.broke("RayCluster %s ends with %d pods", cluster.Name, len(pods))
		}
	}
	all, _ := r.store.list("", labels.Everything())
	for _, o := range all {
		if strings.HasPrefix(o.GetKind(), "Ray") && len(o.GetOwnerReferences()) == 0 {
			r.Delete(o.DeepCopy())
		}
	}
	time.Sleep(3 * time.Minute)
	all, _ = r.store.list("", labels.Everything())
	for _, o := range all {
		r.broke("%s %s has leaked", o.GetKind(), o.GetName())
	}
}

func (r *run) keepOperatorRunning(ctx context.Context) {
	for ctx.Err() == nil {
		life, die := context.WithCancel(ctx)
		cfg := config.Default()
		cfg.EnableLeaderElection, cfg.MetricsAddr, cfg.ProbeAddr, cfg.UseKubernetesProxy = false, "0", "0", true
		err := operator.Run(life, connect(func(request *http.Request) (*http.Response, error) { return r.carry(life, die, request) }), cfg)
		if err != nil && life.Err() == nil {
			r.broke("the operator stopped: %v", err)
		}
		die()
		time.Sleep(2 * time.Second)
	}
}

var (
	proxyPath = regexp.MustCompile(`/pods/([^/]+):\d+/proxy(.*)`)
	errLost   = errors.New("the connection was lost")
)

// carry stands between the operator and everything else.
func (r *run) carry(life context.Context, die func(), request *http.Request) (*http.Response, error) {
	path := request.URL.Path
	switch {
	case life.Err() != nil:
		return nil, errLost
	case strings.HasSuffix(path, "/events") || strings.Contains(path, "/events/"):
		return answer(nil, apierrors.NewBadRequest("events are not kept")), nil
	case request.URL.Query().Has("watch") || !strings.Contains(path, "/namespaces/"):
		return r.store.serve(request, func() time.Duration { return time.Duration(r.roll() * float64(r.lag)) }), nil
	}
	toRay := proxyPath.FindStringSubmatch(path)
	fail := func() (*http.Response, error) {
		switch kind := r.roll(); {
		case kind < 0.3:
			return nil, errLost
		case kind < 0.6 && toRay != nil:
			<-request.Context().Done()
			return nil, request.Context().Err()
		case kind < 0.6:
			return answer(nil, apierrors.NewTimeoutError("the request timed out", 0)), nil
		}
		return answer(nil, apierrors.NewInternalError(errLost)), nil
	}
	if r.happens(r.failures / 2) {
		return fail()
	}
	var response *http.Response
	if toRay != nil {
		response = r.askRay(request, toRay[1], toRay[2])
	} else {
		response = r.store.serve(request, nil)
	}
	if request.Method != http.MethodGet && (r.writes.Add(1) == r.crashAfter || r.happens(r.crashes)) {
		die()
		return nil, errLost
	}
	if r.happens(r.failures / 2) {
		return fail()
	}
	return response, nil
}

func (r *run) askRay(request *http.Request, pod, path string) *http.Response {
	h, running := r.heads.Load(pod)
	if !running {
		return answer(nil, apierrors.NewServiceUnavailable(fmt.Sprintf("pod %s is not %s", pod, corev1.PodRunning)))
	}
	request = request.Clone(request.Context())
	request.URL.Path = path
	if request.Method == http.MethodPut {
		config, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(config))
		r.configSent(h.(*head), string(config))
	}
	recorder := httptest.NewRecorder()
	h.(*head).ServeHTTP(recorder, request)
	return recorder.Result()
}
