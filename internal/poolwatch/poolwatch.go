// Package poolwatch lets controllers read RayClusterPools, and the clusters and jobs of each. The kind's CRD may be
// installed at any time, or never.
package poolwatch

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/caching"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/optional"
)

// Recheck is how often the operator looks for a missing CRD.
const Recheck = optional.Recheck + time.Second

var poolKind = poolv1.GroupVersion.WithKind(poolv1.KindRayClusterPool)

// Pools reads pools from their cache, and what belongs to them from the operator's.
type Pools struct {
	pools  cache.Cache
	others client.Reader
	kinds  optional.Kinds
	// namespace is one that the operator manages, or empty for all.
	namespace string
	// usable is closed once pools are watched.
	usable chan struct{}
}

// Setup adds the cache of pools to a manager.
func Setup(ctx context.Context, mgr manager.Manager, cfg *config.Config) (*Pools, error) {
	options := caching.PoolOptions(cfg.Namespaces())
	options.Scheme = mgr.GetScheme()
	options.Mapper = mgr.GetRESTMapper()
	options.HTTPClient = mgr.GetHTTPClient()
	poolCache, err := cache.New(mgr.GetConfig(), options)
	if err != nil {
		return nil, err
	}
	optionalReader, err := optional.NewReader(mgr)
	if err != nil {
		return nil, err
	}

	p := &Pools{pools: poolCache, others: mgr.GetClient(), usable: make(chan struct{})}
	p.kinds.Live = optionalReader
	p.kinds.Watch = p.watch
	if namespaces := cfg.Namespaces(); len(namespaces) > 0 {
		p.namespace = namespaces[0]
	}
	return p, errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &rayv1.RayCluster{}, poolIndex, namesOf(OfCluster)),
		mgr.GetFieldIndexer().IndexField(ctx, &rayv1.RayJob{}, poolIndex, namesOf(OfJob)),
		mgr.Add(p),
	)
}

// Start runs the cache, and looks for the CRD until it is there.
func (p *Pools) Start(ctx context.Context) error {
	go func() {
		p.pools.WaitForCacheSync(ctx)
		const atOnce = true
		_ = wait.PollUntilContextCancel(ctx, Recheck, atOnce, func(ctx context.Context) (bool, error) {
			return p.Unusable(ctx) == nil, nil
		})
	}()
	return p.pools.Start(ctx)
}

// NeedLeaderElection is false, so that a standby's cache is full too.
func (*Pools) NeedLeaderElection() bool { return false }

// Unusable says why pools cannot be read: their CRD is missing, or the operator's right to them. It is nil if they can.
func (p *Pools) Unusable(ctx context.Context) error {
	return p.kinds.Require(ctx, poolKind, p.namespace)
}

func (p *Pools) watch(ctx context.Context, _ client.Object) error {
	if _, err := p.pools.GetInformer(ctx, &poolv1.RayClusterPool{}); err != nil {
		return err
	}
	close(p.usable)
	return nil
}

// Source sends a controller the events of pools, from when there can be any.
func (p *Pools) Source(events handler.EventHandler) source.Source {
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		go func() {
			select {
			case <-p.usable:
			case <-ctx.Done():
				return
			}
			pools := source.Kind[client.Object](p.pools, &poolv1.RayClusterPool{}, events)
			if err := pools.Start(ctx, queue); err != nil {
				log.FromContext(ctx).Error(err, "RayClusterPools cannot be watched")
			}
		}()
		return nil
	})
}

func (p *Pools) watched() bool {
	select {
	case <-p.usable:
		return true
	default:
		return false
	}
}
