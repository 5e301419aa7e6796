package raypool

import (
	"cmp"
	"context"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/admission"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/backoff"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/warmpool"
)

// act carries a plan out, and gives the status that follows from it.
func (r *reconciler) act(ctx context.Context, s *snapshot, p *plan, memory *memory) *poolv1.RayClusterPoolStatus {
	if p.heldBy != nil {
		return statusOf(s, p, p.heldBy)
	}

	var refusal *cause.Cause
	for _, rejected := range p.remove {
		delete(memory.young, rejected.Cluster.Name)
		refusal = cmp.Or(refusal, r.remove(ctx, s.pool, rejected))
	}
	for range p.create {
		if refused := r.create(ctx, s.pool, memory); refused != nil {
			refusal = refused
			break
		}
	}

	if refusal != nil {
		memory.refusal = memory.refusal.Again(*refusal, time.Now())
		p.alarm.At(memory.refusal.RetryAt)
	} else if !s.now.Before(memory.refusal.RetryAt) {
		memory.refusal = backoff.Refusal{}
	}
	return statusOf(s, p, refusal)
}

// remove deletes a cluster as it was read. If it has changed since, a job may have taken it.
func (r *reconciler) remove(ctx context.Context, pool *poolv1.RayClusterPool, rejected warmpool.Rejected) *cause.Cause {
	cluster := rejected.Cluster
	target := &rayv1.RayCluster{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.Name}}
	unchanged := client.Preconditions{UID: new(cluster.UID), ResourceVersion: new(cluster.ResourceVersion)}

	err := r.Client.Delete(ctx, target, unchanged, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil // the change wakes the pool
	}
	if err != nil {
		return cause.FromError(reasons.Refused(apply.Delete, rayv1.KindRayCluster), err)
	}
	message := clip.Text("Deleted RayCluster "+cluster.Name+", because "+rejected.Why, cause.MaxLength)
	r.events.Normal(pool, reasons.Done(apply.Delete, rayv1.KindRayCluster), message)
	return nil
}

func (r *reconciler) create(ctx context.Context, pool *poolv1.RayClusterPool, memory *memory) *cause.Cause {
	name := pool.Name + "-" + rand.String(desired.SuffixLength)
	// A request that fails may still have taken effect.
	memory.awaited.Insert(name)

	if err := r.Client.Create(ctx, desired.PoolCluster(pool, name)); err != nil {
		why := cause.FromError(cmp.Or(admission.Reason(err), reasons.Refused(apply.Create, rayv1.KindRayCluster)), err)
		// Each try has a new name, which would rewrite the status of the pool and of its jobs.
		why.Message = strings.ReplaceAll(why.Message, name, pool.Name+"-*")
		return why
	}
	memory.young[name] = time.Now()
	r.events.Normal(pool, reasons.Done(apply.Create, rayv1.KindRayCluster), "Created RayCluster "+name)
	return nil
}
