package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/usage"
)

// headsAtOnce bounds the tunnels that are open together.
const headsAtOnce = 32

// runningHeads has head pods by the UIDs of their clusters.
type runningHeads map[types.UID]*corev1.Pod

// reading is what is known of the use of one cluster.
type reading struct {
	// used is nil if it is unknown.
	used *usage.Amounts
	busy bool
	// idleSince is zero for a cluster that is busy, or may be.
	idleSince time.Time
	// problem says why something is unknown.
	problem string
}

// askHeads gives a reading for each cluster that is not suspended, by its UID.
func (t *top) askHeads(ctx context.Context, found inventory) map[types.UID]reading {
	readings := map[types.UID]reading{}
	var mutex sync.Mutex
	var group errgroup.Group
	group.SetLimit(headsAtOnce)

	mayForward := map[string]func() error{}
	for holder, holding := range found.holdings {
		if mayForward[holder.Namespace] == nil {
			mayForward[holder.Namespace] = sync.OnceValue(func() error { return t.require(ctx, holder.Namespace, toForward) })
		}
		checkRights := mayForward[holder.Namespace]

		for _, cluster := range holding.Clusters {
			if meta.IsStatusConditionTrue(cluster.Status.Conditions, rayv1.ConditionSuspended) {
				continue
			}
			group.Go(func() error {
				result := t.read(ctx, cluster, found.heads[cluster.UID], checkRights)
				mutex.Lock()
				defer mutex.Unlock()
				readings[cluster.UID] = result
				return nil
			})
		}
	}
	_ = group.Wait() // a failure is part of its reading
	return readings
}

func (t *top) read(ctx context.Context, cluster *rayv1.RayCluster, head *corev1.Pod, checkRights func() error) reading {
	if head == nil {
		return reading{problem: "no head is running"}
	}
	if err := checkRights(); err != nil {
		return storedReading(cluster, err)
	}

	ctx, cancel := context.WithTimeoutCause(ctx, t.timeout,
		fmt.Errorf("the head did not answer within %s: try a longer --timeout", t.timeout))
	defer cancel()

	dashboard, err := t.reach(ctx, cluster)
	if err != nil {
		return storedReading(cluster, cmp.Or(context.Cause(ctx), err))
	}
	session := ray.Client{HTTP: ray.DirectHTTP(), Dashboard: dashboard}
	defer session.HTTP.CloseIdleConnections()

	used, err := session.Usage(ctx)
	if ray.Rejected(err) {
		err = errors.New("the dashboard refused the request: check that its token is the one in the cluster's Secret")
	}
	if err != nil {
		return storedReading(cluster, cmp.Or(context.Cause(ctx), err))
	}

	activity := session.Activity(ctx)
	result := reading{busy: activity.Busy != ""}
	if activity.Failure != "" {
		result = storedReading(cluster, cmp.Or(context.Cause(ctx), errors.New(activity.Failure)))
	} else if !result.busy {
		result.idleSince = idleSince(cluster, head, activity)
	}
	result.used = &usage.Amounts{CPU: used.CPUs, GPU: used.GPUs, MemoryGiB: used.MemoryBytes / usage.GiB}
	return result
}

// storedReading falls back on the status, which tells of the activity of a cluster that has an idle policy.
func storedReading(cluster *rayv1.RayCluster, problem error) reading {
	stored := cmp.Or(cluster.Status.Activity, &rayv1.ActivityStatus{})
	result := reading{busy: stored.State == rayv1.ActivityBusy, problem: problem.Error()}
	if stored.State == rayv1.ActivityIdle && stored.LastActivityTime != nil {
		result.idleSince = stored.LastActivityTime.Time
	}
	return result
}

// idleSince is the latest sign of use. Ray keeps no time for the end of an actor, but the operator may have seen it.
func idleSince(cluster *rayv1.RayCluster, head *corev1.Pod, activity ray.Activity) time.Time {
	since := cmp.Or(head.Status.StartTime, &head.CreationTimestamp).Time
	if activity.LastEnd.After(since) {
		since = activity.LastEnd
	}

	stored := cmp.Or(cluster.Status.Activity, &rayv1.ActivityStatus{})
	if stored.State == rayv1.ActivityBusy {
		return activity.Asked // it was still in use at the operator's last look
	}
	if stored.LastActivityTime != nil && stored.LastActivityTime.After(since) {
		since = stored.LastActivityTime.Time
	}
	return since
}

// tunnelToDashboard reaches a dashboard whatever its cluster's TLS, mesh and network policy are.
func (a *app) tunnelToDashboard(ctx context.Context, cluster *rayv1.RayCluster) (ray.Dashboard, error) {
	token, err := a.tokenOf(ctx, cluster)
	if err != nil {
		return ray.Dashboard{}, err
	}

	// The tunnel's dialer takes no context, so a node that does not answer would hold it for minutes.
	var opened *tunnel
	dialed := make(chan error, 1)
	go func() {
		port := portPair{remote: rayspec.Head(&cluster.Spec).Port(rayspec.DashboardPort)}
		var err error
		opened, err = a.forward(ctx, cluster, io.Discard, []portPair{port})
		dialed <- err
	}()

	select {
	case <-ctx.Done():
		return ray.Dashboard{}, ctx.Err()
	case err := <-dialed:
		if err != nil {
			return ray.Dashboard{}, err
		}
		return ray.Dashboard{URL: fmt.Sprintf("http://%s:%d", loopback, opened.ports[0].local), Token: token}, nil
	}
}
