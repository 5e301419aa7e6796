package raycluster

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/idle"
)

// pollActivity has the head asked, in the background, whether its cluster is in use.
func (p *pass) pollActivity() {
	key := client.ObjectKeyFromObject(p.cluster)
	switch {
	case p.activityOrder != nil:
		p.activities.Follow(key, *p.activityOrder)
	case p.noWayToHead:
		p.alarm.At(p.now.Add(idle.LongestPoll))
	default:
		p.activities.Forget(key)
	}
}

// shutDownIfIdle reports whether the pass has ended, because the cluster was shut down or has changed meanwhile.
func (p *pass) shutDownIfIdle(ctx context.Context, decision idle.Decision) (ended bool) {
	shutdown := decision.Shutdown
	if shutdown == nil {
		delete(p.memory.refusals, shutdownTask)
		return false
	}
	err := p.shutDown(ctx, shutdown.Action)
	if err == nil {
		p.announce(ctx, shutdown.Why.Reason, shutdown.Why.Message)
	}
	err = apply.IgnoreStale(err)
	p.record(ctx, shutdownTask, err)
	return err == nil
}

// shutDown acts only on the very version of the cluster that was judged.
func (p *pass) shutDown(ctx context.Context, action rayv1.IdleAction) error {
	target := &rayv1.RayCluster{ObjectMeta: metav1.ObjectMeta{Namespace: p.cluster.Namespace, Name: p.cluster.Name}}
	if action == rayv1.IdleDelete {
		return p.Client.Delete(ctx, target, client.Preconditions{ResourceVersion: &p.cluster.ResourceVersion})
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"suspend":true}}`, p.cluster.ResourceVersion)
	return p.Client.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch))
}
