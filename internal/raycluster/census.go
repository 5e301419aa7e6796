package raycluster

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
)

// censusLifetime only bounds memory: a census stays good for as long as this process leads.
const censusLifetime = 10 * time.Minute

// headCensus finds the heads that an earlier leader made, which a new leader's cache can miss. The API server
// scans every pod of a namespace to answer a list, so all of a namespace's clusters share one.
type headCensus struct {
	live        client.Reader
	taking      singleflight.Group
	byNamespace *cache.Expiring
}

type headsByOwner map[types.UID][]string

func newHeadCensus(live client.Reader) *headCensus {
	return &headCensus{live: live, byNamespace: cache.NewExpiring()}
}

// hasHead asks the API server about the heads that the cache may not show: those that the census counted, and the
// last one that this process has asked for. The ledger goes by name, so a lagging cache can hide that one behind an
// ended namesake.
func (c *headCensus) hasHead(ctx context.Context, cluster *rayv1.RayCluster, lastHead string) (bool, error) {
	heads, err, _ := c.taking.Do(cluster.Namespace, func() (any, error) {
		return c.of(ctx, cluster.Namespace)
	})
	if err != nil {
		return false, err
	}
	names := slices.Clone(heads.(headsByOwner)[cluster.UID])
	if lastHead != "" {
		names = append(names, lastHead)
	}
	for _, name := range names {
		head := &corev1.Pod{}
		err := c.live.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, head)
		if client.IgnoreNotFound(err) != nil {
			return false, err
		}
		labelled := head.Labels[rayv1.LabelCluster] == cluster.Name && podstate.IsHead(head)
		// A head that has ended still counts until it is deleted, as it does in the plan.
		over := podstate.Ended(head) && podstate.Terminating(head)
		if labelled && metav1.IsControlledBy(head, cluster) && !over {
			return true, nil
		}
	}
	return false, nil
}

func (c *headCensus) of(ctx context.Context, namespace string) (headsByOwner, error) {
	if heads, taken := c.byNamespace.Get(namespace); taken {
		return heads.(headsByOwner), nil
	}
	pods, err := listHeads(ctx, c.live, namespace)
	if err != nil {
		return nil, err
	}
	heads := headsByOwner{}
	for i := range pods {
		if owner := metav1.GetControllerOfNoCopy(&pods[i]); owner != nil {
			heads[owner.UID] = append(heads[owner.UID], pods[i].Name)
		}
	}
	c.byNamespace.Set(namespace, heads, censusLifetime)
	return heads, nil
}
