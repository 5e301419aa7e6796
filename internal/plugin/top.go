package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/usage"
)

// top is one `top`.
type top struct {
	*app
	allNamespaces bool
	owner         ownerFilter
	format        *string
	timeout       time.Duration

	// reach opens a way to a cluster's dashboard, which lasts until its context ends.
	reach func(context.Context, *rayv1.RayCluster) (ray.Dashboard, error)
}

// inventory is what Kubernetes knows of who holds what.
type inventory struct {
	holdings map[usage.Holder]*usage.Holding
	heads    runningHeads
}

func (a *app) topCommand() *cobra.Command {
	t := &top{app: a, reach: a.tunnelToDashboard}
	return t.command()
}

func (t *top) command() *cobra.Command {
	command := &cobra.Command{
		Use:   "top",
		Short: "Show what each object holds, beside what Ray is using",
		Args:  cobra.NoArgs,
		RunE:  t.connected(t.run),
	}
	command.Flags().BoolVarP(&t.allNamespaces, "all-namespaces", "A", false, "List in every namespace.")
	command.Flags().DurationVar(&t.timeout, "timeout", 5*time.Second, "How long each head has to answer.")
	t.format = formatFlag(command)
	t.owner.bind(command)
	return command
}

func (t *top) run(ctx context.Context, _ []string) error {
	if t.timeout <= 0 {
		return fmt.Errorf("--timeout %s is not above zero: write it as in 5s", t.timeout)
	}
	namespace := t.namespace()
	if t.allNamespaces {
		namespace = metav1.NamespaceAll
	}

	toList := []need{onKind("list", rayv1.KindRayCluster), onKind("list", rayv1.KindRayJob), toListPods}
	if err := t.require(ctx, namespace, toList...); err != nil {
		return err
	}
	if err := t.owner.resolve(ctx, t.client); err != nil {
		return err
	}
	found, err := t.takeInventory(ctx, namespace)
	if err != nil {
		return err
	}

	readings := t.askHeads(ctx, found)
	if ctx.Err() != nil {
		return ctx.Err()
	}

	report := newTopReport(found.holdings, readings, time.Now())
	return t.printData(*t.format, report, func() { t.printTable(report) })
}

func (t *top) takeInventory(ctx context.Context, namespace string) (inventory, error) {
	var pods corev1.PodList
	var clusters rayv1.RayClusterList
	var jobs metav1.PartialObjectMetadataList
	jobs.SetGroupVersionKind(rayv1.GroupVersion.WithKind(rayv1.KindRayJob))

	// In this order, whatever made a listed object is listed too.
	within := client.InNamespace(namespace)
	err := errors.Join(
		t.client.List(ctx, &pods, within, client.HasLabels{rayv1.LabelCluster}),
		t.client.List(ctx, &clusters, within),
		t.client.List(ctx, &jobs, within),
	)
	if err != nil {
		return inventory{}, err
	}

	byUID := usage.Jobs{}
	for i := range jobs.Items {
		byUID[jobs.Items[i].UID] = &jobs.Items[i]
	}
	found := inventory{holdings: usage.ByHolder(clusters.Items, byUID, pods.Items), heads: runningHeads{}}
	maps.DeleteFunc(found.holdings, func(holder usage.Holder, _ *usage.Holding) bool {
		return !t.owner.admits(holder.Owner)
	})

	for i := range pods.Items {
		pod := &pods.Items[i]
		cluster := usage.Parent(pod, rayv1.KindRayCluster)
		if cluster != nil && podstate.IsHead(pod) && podstate.Running(pod) {
			found.heads[cluster.UID] = pod
		}
	}
	return found, nil
}
