package migrate

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/plural"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (c *checker) checkCluster(ctx context.Context, cluster *rayv1.RayCluster) error {
	spec := &cluster.Spec
	if rayv1.ManagedElsewhere(spec.ManagedBy) {
		return nil
	}

	builder := desired.Builder{Cluster: cluster, Config: c.config}
	if err := c.checkDrift(ctx, builder.HeadService(), &corev1.Service{}); err != nil {
		return err
	}
	if err := c.checkIngress(ctx, builder); err != nil {
		return err
	}

	if spec.NetworkPolicy != nil {
		c.note(Change, "its network policies would also allow DNS, and let the operator reach the dashboard")
	}
	if spec.AuthOptions != nil && spec.AuthOptions.Mode == "" {
		c.note(Change, "authOptions has no mode, so Ray would demand a token from its next full restart: "+
			"set mode to token or disabled")
	}
	return c.checkPods(ctx, cluster)
}

func (c *checker) checkIngress(ctx context.Context, builder desired.Builder) error {
	wanted := builder.Ingress()
	live := &networkingv1.Ingress{}
	if rayspec.IngressEnabled(&builder.Cluster.Spec) {
		return c.checkDrift(ctx, wanted, live)
	}

	exists := c.client.Get(ctx, client.ObjectKeyFromObject(wanted), live) == nil
	if exists && metav1.IsControlledBy(live, builder.Cluster) {
		c.note(Keep, "Ingress %s is not in the spec, and would stay", live.Name)
	}
	return nil
}

func (c *checker) checkPods(ctx context.Context, cluster *rayv1.RayCluster) error {
	var pods corev1.PodList
	err := c.client.List(ctx, &pods, client.InNamespace(cluster.Namespace), client.MatchingLabels{rayv1.LabelCluster: cluster.Name})
	if err != nil {
		return err
	}

	podsInGroup := map[string]int{}
	for i := range pods.Items {
		pod := &pods.Items[i]
		if podstate.Terminating(pod) || podstate.Group(pod) == "" {
			continue
		}
		if !metav1.IsControlledBy(pod, cluster) {
			c.note(Change, "pod %s has the cluster's labels but not its owner reference, so it would not count as one of its pods",
				pod.Name)
		}
		podsInGroup[podstate.Group(pod)]++
	}

	for _, group := range rayspec.Groups(&cluster.Spec) {
		c.checkGroupSize(&cluster.Spec, group, podsInGroup[group.Name])
		delete(podsInGroup, group.Name)
	}
	for _, removed := range slices.Sorted(maps.Keys(podsInGroup)) {
		c.note(Keep, "group %s is not in the spec but has %s, which would run until a group is added or removed",
			removed, plural.Count(podsInGroup[removed], "pod"))
	}
	return nil
}

func (c *checker) checkGroupSize(spec *rayv1.RayClusterSpec, group rayspec.Group, have int) {
	want := group.WantedPods()
	if ptr.Deref(spec.Suspend, false) {
		want = 0
	}

	operatorScalesDown := !group.IsHead() && !rayspec.Autoscaling(spec)
	switch {
	case have < want:
		c.note(Change, "group %s has %d of %s, and would get the rest", group.Name, have, plural.Count(want, "pod"))
	case have > want && operatorScalesDown:
		c.note(Change, "group %s has %s but wants %d, and would lose the rest", group.Name, plural.Count(have, "pod"), want)
	}
}
