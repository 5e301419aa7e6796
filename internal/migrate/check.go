// Package migrate lists what Heliostat would refuse or change on taking over from KubeRay. It only reads.
package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/validate"
)

// What Heliostat would do.
const (
	Refuse = "refuse"
	Change = "change"
	Keep   = "keep"
	Warn   = "warn"
)

// Item is one thing to know about one object.
type Item struct {
	Verdict   string `json:"verdict"`
	Namespace string `json:"namespace"`
	Object    string `json:"object"`
	Message   string `json:"message"`
}

type checker struct {
	client client.Reader
	config *config.Config
	object client.Object
	items  []Item
}

// Check looks at a namespace, or with "" at all, and counts the objects. cfg is how Heliostat would be set up.
func Check(ctx context.Context, reader client.Reader, namespace string, cfg *config.Config) (items []Item, objects int, err error) {
	c := &checker{client: reader, config: cfg, items: []Item{}}
	for _, list := range []client.ObjectList{&rayv1.RayClusterList{}, &rayv1.RayJobList{}, &rayv1.RayServiceList{}, &rayv1.RayCronJobList{}} {
		if err := reader.List(ctx, list, client.InNamespace(namespace)); meta.IsNoMatchError(err) {
			continue // an older KubeRay lacks RayCronJob
		} else if err != nil {
			return nil, 0, err
		}
		objects += meta.LenList(list)
		if err := meta.EachListItem(list, func(item runtime.Object) error { return c.check(ctx, item.(client.Object)) }); err != nil {
			return nil, 0, err
		}
	}
	return c.items, objects, nil
}

func (c *checker) note(applies bool, verdict, format string, args ...any) {
	if applies {
		c.items = append(c.items, Item{verdict, c.object.GetNamespace(), apply.KindOf(c.object) + "/" + c.object.GetName(), fmt.Sprintf(format, args...)})
	}
}

func (c *checker) check(ctx context.Context, object client.Object) error {
	c.object = object
	// A job's spec is judged only before an attempt starts, and its cluster is judged as a cluster.
	if job, ok := object.(*rayv1.RayJob); ok && job.Status.EndTime != nil {
		return nil
	}
	verdict := validate.Object(object, c.config)
	for _, fault := range verdict.Faults {
		c.note(true, Refuse, "%s", validate.Findings{fault})
	}
	for _, warning := range verdict.Warnings {
		c.note(true, Warn, "%s", validate.Findings{warning})
	}
	if len(verdict.Faults) > 0 {
		return nil
	}
	switch object := object.(type) {
	case *rayv1.RayCluster:
		if !rayv1.ManagedElsewhere(object.Spec.ManagedBy) {
			return c.cluster(ctx, object)
		}
	case *rayv1.RayService:
		if !rayv1.ManagedElsewhere(object.Spec.ManagedBy) {
			return c.service(ctx, object)
		}
	case *rayv1.RayJob:
		c.entrypoint(&object.Spec)
	case *rayv1.RayCronJob:
		c.entrypoint(&object.Spec.JobTemplate)
		c.note(object.Status.LastScheduleTime == nil && !object.Spec.Suspend, Change, "it has never run, perhaps because KubeRay's gate is off: it would start, with its latest missed tick")
	}
	return nil
}

func (c *checker) entrypoint(spec *rayv1.RayJobSpec) {
	mode := rayspec.SubmissionMode(spec)
	throughShell := mode == rayv1.K8sJobMode && !rayspec.HasOwnSubmitter(spec) || mode == rayv1.SidecarMode
	c.note(throughShell && strings.ContainsAny(spec.Entrypoint, ";&|>`"), Change, "in later attempts, all of the entrypoint would run on the cluster, and none of it in the submitter's shell")
}

// drift notes how an existing child differs from what its owner's spec asks for.
func (c *checker) drift(ctx context.Context, wanted, live client.Object) error {
	if err := c.client.Get(ctx, client.ObjectKeyFromObject(wanted), live); err != nil {
		return client.IgnoreNotFound(err)
	}
	fields := apply.DriftAtAdoption(wanted, live)
	c.note(len(fields) > 0, Keep, "%s %s differs from the spec in %s, and would stay so until that is edited", apply.KindOf(live), live.GetName(), strings.Join(fields, ", "))
	return nil
}

func (c *checker) cluster(ctx context.Context, cluster *rayv1.RayCluster) error {
	b, spec := desired.Builder{Cluster: cluster, Config: c.config}, &cluster.Spec
	if err := c.drift(ctx, b.HeadService(), &corev1.Service{}); err != nil {
		return err
	}
	if rayspec.IngressEnabled(spec) {
		if err := c.drift(ctx, b.Ingress(), &networkingv1.Ingress{}); err != nil {
			return err
		}
	} else if ingress := (&networkingv1.Ingress{}); c.client.Get(ctx, client.ObjectKeyFromObject(b.Ingress()), ingress) == nil {
		c.note(metav1.IsControlledBy(ingress, cluster), Keep, "Ingress %s is not in the spec, and would stay", ingress.Name)
	}
	c.note(spec.NetworkPolicy != nil, Change, "its network policies would also allow DNS, and the operator to reach the dashboard")
	c.note(spec.AuthOptions != nil && spec.AuthOptions.Mode == "", Change, "authOptions with no mode would mean a token from its next full restart: set mode to token or disabled")

	var pods corev1.PodList
	if err := c.client.List(ctx, &pods, client.InNamespace(cluster.Namespace), client.MatchingLabels{rayv1.LabelCluster: cluster.Name}); err != nil {
		return err
	}
	counts := map[string]int{}
	for i := range pods.Items {
		if pod := &pods.Items[i]; pod.DeletionTimestamp == nil && pod.Labels[rayv1.LabelGroup] != "" {
			c.note(!metav1.IsControlledBy(pod, cluster), Change, "pod %s has its labels but not its owner reference, so it would not count as one of its pods", pod.Name)
			counts[pod.Labels[rayv1.LabelGroup]]++
		}
	}
	for _, group := range rayspec.Groups(spec) {
		have, want := counts[group.Name], group.WantedPods()
		if delete(counts, group.Name); ptr.Deref(spec.Suspend, false) {
			want = 0
		}
		c.note(have < want, Change, "group %s has %d of %d pods, and would get the rest", group.Name, have, want)
		c.note(have > want && !group.IsHead() && !rayspec.Autoscaling(spec), Change, "group %s has %d pods but wants %d, and would lose the rest", group.Name, have, want)
	}
	for _, group := range slices.Sorted(maps.Keys(counts)) {
		c.note(true, Keep, "%d pods are of the group %s, which is not in the spec, and would run until a group is added or removed", counts[group], group)
	}
	return nil
}

func (c *checker) service(ctx context.Context, service *rayv1.RayService) error {
	status, b := &service.Status, desired.ServiceBuilder{Service: service, Config: c.config}
	c.note(status.ActiveServiceStatus.RayClusterName != "" && status.PendingServiceStatus.RayClusterName != "", Warn, "it is in mid-upgrade, which would go on: better let it finish first")
	c.note(service.Generation > status.ObservedGeneration, Change, "KubeRay has not acted on its last edit, which would be rolled out")
	active := &rayv1.RayCluster{}
	if name := status.ActiveServiceStatus.RayClusterName; name == "" || c.client.Get(ctx, client.ObjectKey{Namespace: service.Namespace, Name: name}, active) != nil {
		return nil //nolint:nilerr // it serves nothing that could change
	}
	c.note(rayspec.TLSEnabled(&active.Spec), Change, "it would move to a new cluster when a certificate nears its end")
	for _, wanted := range []*corev1.Service{b.HeadService(active), b.ServeService(active)} {
		if err := c.drift(ctx, wanted, &corev1.Service{}); err != nil {
			return err
		}
	}
	return nil
}
