// Package recorder follows Ray's jobs and clusters, and writes a record of each run. The operator waits for it only
// before it takes a cluster's pods away: see package lastsnapshot.
package recorder

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historypull"
	"github.com/heliostat/heliostat/internal/historystore"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/raypoll"
)

const (
	// routineVisitsAtOnce leaves last snapshots out, which must not queue.
	routineVisitsAtOnce = 48
	// diagnosesAtOnce is low, because each one reads a cluster's pods whole.
	diagnosesAtOnce = 12
)

// Options say what to record, and where.
type Options struct {
	Store   *historystore.Store
	Budgets historypull.Budgets
	// MaxAge is the store's limit, or zero. A job that ended longer ago gets no record, or an expired one would return.
	MaxAge time.Duration

	// Namespaces is empty for all of them.
	Namespaces []string
	// ClusterDomain is the operator's, for the names of heads in a mesh.
	ClusterDomain string
	Metrics       prometheus.Registerer
	// ToPods, if set, takes the place of the network between the recorder and Ray's pods.
	ToPods http.RoundTripper
}

// recorder is what all runs share.
type recorder struct {
	Options
	// cached has Ray's objects, and their pods in a trimmed form. submitters has the pods that submit jobs.
	cached     cache.Cache
	submitters cache.Cache
	live       client.Reader
	writer     client.Client
	core       kubernetes.Interface
	heads      raypoll.Heads
	puller     *historypull.Puller
	metrics    *metrics

	routineVisits *turns
	diagnoses     *turns

	interests *interests
	lock      sync.Mutex
	runs      map[history.Key]*run
	isStopped bool
	running   sync.WaitGroup
}

// Run records until the context ends.
func Run(ctx context.Context, connection *rest.Config, options Options) error {
	mgr, err := newManager(connection, options.Namespaces)
	if err != nil {
		return err
	}
	r, err := newRecorder(mgr, options)
	if err != nil {
		return err
	}
	if err := r.addIndexes(ctx); err != nil {
		return fmt.Errorf("watching Ray's objects: %w", err)
	}

	if err := errors.Join(mgr.Add(r.submitters), mgr.Add(manager.RunnableFunc(r.record))); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager(connection *rest.Config, namespaces []string) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientscheme.AddToScheme(scheme), rayv1.AddToScheme(scheme), poolv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return manager.New(connection, manager.Options{
		Scheme:  scheme,
		Cache:   caching.Options(namespaces),
		Client:  client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}, &corev1.Service{}}}},
		Metrics: metricsserver.Options{BindAddress: "0"},
	})
}

func newRecorder(mgr manager.Manager, options Options) (*recorder, error) {
	if options.ToPods == nil {
		options.ToPods = ray.DirectHTTP().Transport
	}
	settings := config.Default()
	if options.ClusterDomain != "" {
		settings.ClusterDomain = options.ClusterDomain
	}
	heads, err := raypoll.NewHeads(mgr, options.ToPods, settings)
	if err != nil {
		return nil, err
	}
	core, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	submitters, err := newSubmitterCache(mgr, options.Namespaces)
	if err != nil {
		return nil, err
	}

	return &recorder{
		Options:       options,
		cached:        mgr.GetCache(),
		submitters:    submitters,
		live:          mgr.GetAPIReader(),
		writer:        mgr.GetClient(),
		core:          core,
		heads:         heads,
		puller:        historypull.New(options.Store, options.Budgets),
		metrics:       newMetrics(options.Metrics),
		routineVisits: newTurns(routineVisitsAtOnce),
		diagnoses:     newTurns(diagnosesAtOnce),
		interests:     newInterests(),
		runs:          map[history.Key]*run{},
	}, nil
}

// record starts once the caches are filled, so an object that they lack is gone.
func (r *recorder) record(ctx context.Context) error {
	defer r.awaitRuns()
	if !r.submitters.WaitForCacheSync(ctx) {
		return nil
	}
	if err := r.watchObjects(ctx); err != nil {
		return err
	}
	r.resumeRecords(ctx)
	r.watchEvents(ctx)
	return nil
}

func (r *recorder) awaitRuns() {
	r.lock.Lock()
	r.isStopped = true
	r.lock.Unlock()
	r.running.Wait()
}
