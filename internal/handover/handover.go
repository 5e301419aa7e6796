// Package handover gives worker groups back to the tool that applies their manifest.
//
// In KubeRay's CRDs and our earlier ones, workerGroupSpecs is one field to server-side apply. Once a CRD keys the list
// by groupName, the API server counts nobody as the owner of the stored groups. A group or a setting that is then
// removed from the manifest would silently stay.
package handover

import (
	"context"
	"errors"
	"slices"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
)

const (
	pageSize = 250
	// trialManager applies the groups in a dry run, so that the API server works out their set of fields.
	trialManager = "heliostat-handover"
)

// clusterPaths has the place of the cluster's spec in each kind whose groups are keyed by name.
var clusterPaths = map[string][]string{
	rayv1.KindRayCluster: {"spec"},
	rayv1.KindRayJob:     {"spec", "rayClusterSpec"},
	rayv1.KindRayService: {"spec", "rayClusterConfig"},
}

// Setup has the operator look at every Ray object once, when it becomes the leader.
func Setup(mgr manager.Manager, cfg *config.Config) error {
	return mgr.Add(task{
		Client:     mgr.GetClient(),
		Live:       mgr.GetAPIReader(),
		Namespaces: cfg.Namespaces(),
		Log:        mgr.GetLogger().WithName("handover"),
	})
}

type task struct {
	Client client.Client
	// Live reads past the cache, which drops managedFields.
	Live client.Reader
	// Namespaces is empty for all.
	Namespaces []string
	Log        logr.Logger
}

// Start only logs its failures, because no controller depends on it. The next start of the operator tries again.
func (t task) Start(ctx context.Context) error {
	namespaces := t.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}

	for _, namespace := range namespaces {
		for kind := range clusterPaths {
			if err := t.visitAll(ctx, namespace, kind); err != nil && ctx.Err() == nil {
				t.Log.Error(err, "The owners of worker groups could not be checked", "kind", kind, "namespace", namespace)
			}
		}
	}
	return nil
}

func (t task) visitAll(ctx context.Context, namespace, kind string) error {
	for next := ""; ; {
		page := &metav1.PartialObjectMetadataList{}
		page.SetGroupVersionKind(rayv1.GroupVersion.WithKind(kind + "List"))
		err := t.Live.List(ctx, page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next))
		if err != nil {
			return err
		}

		for i := range page.Items {
			t.visit(ctx, kind, &page.Items[i])
		}
		next = page.Continue
		if next == "" {
			return nil
		}
	}
}

func (t task) visit(ctx context.Context, kind string, object client.Object) {
	if _, found := findHeir(object.GetManagedFields(), clusterPaths[kind]); !found {
		return
	}

	key := client.ObjectKeyFromObject(object)
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return t.handOver(ctx, kind, key) })
	if client.IgnoreNotFound(err) != nil && ctx.Err() == nil {
		t.Log.Error(err, "The worker groups could not be given to their applier", "kind", kind, "object", key)
	}
}

// handOver changes metadata.managedFields, and nothing else.
func (t task) handOver(ctx context.Context, kind string, key client.ObjectKey) error {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(rayv1.GroupVersion.WithKind(kind))
	if err := t.Live.Get(ctx, key, object); err != nil {
		return err
	}

	path := clusterPaths[kind]
	entries := object.GetManagedFields()
	heir, found := findHeir(entries, path)
	groups := groupsToHandOver(object, path)
	if !found || len(groups) == 0 {
		return nil
	}

	fields, err := t.fieldsOf(ctx, object, path, groups)
	if err != nil {
		return err
	}
	if len(fields) == 0 {
		return nil // the installed CRD still has the list as one field
	}
	if err := giveGroups(&entries[heir], path, fields); err != nil {
		return err
	}

	target, patch, err := apply.LockedPatch(t.Client, object, "/metadata/managedFields", entries)
	if err != nil {
		return err
	}
	return t.Client.Patch(ctx, target, patch)
}

// groupsToHandOver gives the stored groups, without the fields that a cluster's autoscaler writes.
func groupsToHandOver(object *unstructured.Unstructured, path []string) []any {
	cluster, _, _ := unstructured.NestedMap(object.Object, path...)
	groups, _ := cluster[groupsField].([]any)
	if object.GetKind() != rayv1.KindRayCluster || cluster["enableInTreeAutoscaling"] != true {
		return groups
	}

	for _, group := range groups {
		fields, _ := group.(map[string]any)
		delete(fields, "replicas")
		delete(fields, "scaleStrategy")
	}
	return groups
}

// fieldsOf asks the API server which fields someone who applied the groups would own.
func (t task) fieldsOf(ctx context.Context, object client.Object, path []string, groups []any) (fieldSet, error) {
	trial := &unstructured.Unstructured{}
	trial.SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	trial.SetNamespace(object.GetNamespace())
	trial.SetName(object.GetName())
	trial.SetResourceVersion(object.GetResourceVersion())
	if err := unstructured.SetNestedSlice(trial.Object, groups, append(slices.Clone(path), groupsField)...); err != nil {
		return nil, err
	}

	configuration := client.ApplyConfigurationFromUnstructured(trial)
	err := t.Client.Apply(ctx, configuration, client.FieldOwner(trialManager), client.ForceOwnership, client.DryRunAll)
	if err != nil {
		return nil, err
	}

	for _, entry := range trial.GetManagedFields() {
		if entry.Manager == trialManager {
			return parse(entry).at(path...).at(groupsField), nil
		}
	}
	return nil, errors.New("the API server's answer to a dry run lacks its managedFields")
}
