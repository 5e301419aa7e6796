package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/manifest"
)

var (
	// rayKinds are those of ray.io, which every installation has.
	rayKinds = []string{rayv1.KindRayCluster, rayv1.KindRayJob, rayv1.KindRayService, rayv1.KindRayCronJob}
	kinds    = slices.Concat(rayKinds, []string{poolv1.KindRayClusterPool})
)

// errOtherKind begins the hint for a bare name that belongs to another kind than a cluster.
var errOtherKind = errors.New("did you mean")

// spellings are the words for a kind. The short singular comes first, and its plural second.
func spellings(kind string) []string {
	full := strings.ToLower(kind)
	short := strings.TrimPrefix(full, "ray")
	group := manifest.GroupVersionOf(kind).Group
	words := []string{short, short + "s", full, full + "s", full + "." + group, full + "s." + group}
	if kind == poolv1.KindRayClusterPool {
		return append([]string{"pool", "pools", "raypool", "raypools"}, words...)
	}
	return words
}

// target is an object as a command line names it.
type target struct{ kind, name string }

func (t target) String() string { return strings.ToLower(t.kind) + "/" + t.name }

func targetOf(object client.Object) target {
	return target{kind: apply.KindOf(object), name: object.GetName()}
}

// parseTarget reads [TYPE/]NAME. A bare name is a cluster's.
func parseTarget(text string) (target, error) {
	word, name, typed := strings.Cut(text, "/")
	if !typed {
		word = "cluster"
		name = text
	}

	for _, kind := range kinds {
		if name != "" && slices.Contains(spellings(kind), strings.ToLower(word)) {
			return target{kind: kind, name: name}, nil
		}
	}
	return target{}, fmt.Errorf("%q is not a valid [TYPE/]NAME: TYPE is raycluster, rayjob, rayservice, raycronjob or pool", text)
}

// fetch reads what an argument names. If a bare name belongs to another kind than a cluster, the error says which.
func (a *app) fetch(ctx context.Context, text string) (client.Object, error) {
	wanted, err := parseTarget(text)
	if err != nil {
		return nil, err
	}

	object := manifest.New(wanted.kind)
	key := client.ObjectKey{Namespace: a.namespace(), Name: wanted.name}
	err = a.client.Get(ctx, key, object)
	if err == nil {
		return object, nil
	}

	bareName := text == wanted.name
	if bareName && apierrors.IsNotFound(err) {
		for _, kind := range kinds {
			if kind != wanted.kind && a.client.Get(ctx, key, manifest.New(kind)) == nil {
				return nil, fmt.Errorf("%w: %w %s?", err, errOtherKind, target{kind: kind, name: wanted.name})
			}
		}
	}
	return nil, err
}

// fetchAll reads every argument first, so that a command does nothing if one of them is wrong.
func (a *app) fetchAll(ctx context.Context, args []string) ([]client.Object, error) {
	var objects []client.Object
	for _, arg := range args {
		object, err := a.fetch(ctx, arg)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// clusterOf reads the cluster that a target runs on now.
func (a *app) clusterOf(ctx context.Context, text string) (*rayv1.RayCluster, error) {
	object, err := a.fetch(ctx, text)
	if err != nil {
		return nil, err
	}

	var name string
	switch object := object.(type) {
	case *rayv1.RayCluster:
		return object, nil
	case *rayv1.RayJob:
		name = object.Status.RayClusterName
	case *rayv1.RayService:
		name = cmp.Or(object.Status.ActiveServiceStatus.RayClusterName, object.Status.PendingServiceStatus.RayClusterName)
	case *poolv1.RayClusterPool:
		list := a.suggest(object.Namespace, "get clusters", "-l", rayv1.LabelPool+"="+object.Name)
		return nil, fmt.Errorf("%s is not one cluster: name a job, or one of the clusters that `%s` lists", text, list)
	default:
		return nil, fmt.Errorf("%s has no cluster of its own: name one of its jobs", text)
	}

	cluster, err := apply.Find[rayv1.RayCluster](ctx, apply.Applier{Client: a.client}.GetCached, object.GetNamespace(), name)
	if err != nil {
		return nil, err
	}
	if cluster == nil {
		return nil, goneError{fmt.Errorf("%s has no cluster now: see `%s`", text, a.suggest(object.GetNamespace(), "doctor", text))}
	}
	return cluster, nil
}

// podsOf lists a cluster's pods of one node type, or with "" of both.
func (a *app) podsOf(ctx context.Context, cluster *rayv1.RayCluster, nodeType string) ([]corev1.Pod, error) {
	selector := client.MatchingLabels{rayv1.LabelCluster: cluster.Name}
	if nodeType != "" {
		selector[rayv1.LabelNodeType] = nodeType
	}

	var pods corev1.PodList
	if err := a.client.List(ctx, &pods, client.InNamespace(cluster.Namespace), selector); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, cluster) }), nil
}

// savedLog reads the end of a job's log, which the operator keeps once the job has ended.
func (a *app) savedLog(ctx context.Context, namespace, job string) (string, error) {
	result := &corev1.ConfigMap{}
	if err := a.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: desired.ResultName(job)}, result); err != nil {
		return "", err
	}
	return result.Data[desired.ResultLogKey], nil
}
