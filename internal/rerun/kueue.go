package rerun

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const kueuePrefix = "kueue.x-k8s.io/"

// kueuesOwnKeys are the labels and annotations that tie a job or its pods to one admission.
var kueuesOwnKeys = []string{
	rayspec.KueuePodSetLabel,
	kueuePrefix + "workload",
	kueuePrefix + "cluster-queue-name",
	kueuePrefix + "local-queue-name",
	kueuePrefix + "prebuilt-workload-name",
	kueuePrefix + "multikueue-origin",
	kueuePrefix + "tas",
}

// WorkloadKinds are the versions of Kueue's Workload that UndoAdmission reads, the newest first.
var WorkloadKinds = []schema.GroupVersionKind{
	{Group: "kueue.x-k8s.io", Version: "v1beta2", Kind: "Workload"},
	{Group: "kueue.x-k8s.io", Version: "v1beta1", Kind: "Workload"},
}

// workload is the part of Kueue's Workload that has the pod templates as they were before the admission.
type workload struct {
	Spec struct {
		PodSets []struct {
			Name     string                 `json:"name"`
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"podSets"`
	} `json:"spec"`
}

// UndoAdmission takes out of a copy of a job's spec what Kueue put there, which would tie it to the same nodes.
// It gives a warning if some of that has to stay.
func UndoAdmission(ctx context.Context, reader client.Reader, admitted *rayv1.RayJob, spec *rayv1.RayJobSpec) (string, error) {
	cluster := spec.RayClusterSpec
	if cluster == nil || !rayspec.AdmittedByKueue(cluster) {
		return "", nil
	}
	originals, err := templatesBeforeAdmission(ctx, reader, admitted)
	if err != nil {
		return "", err
	}
	var warning string
	if len(originals) == 0 {
		warning = "Kueue's Workload of rayjob/" + admitted.Name + " cannot be read, " +
			"so the new job keeps any node selectors and tolerations that Kueue added"
	}

	templates := []*corev1.PodTemplateSpec{&cluster.HeadGroupSpec.Template}
	for i := range cluster.WorkerGroupSpecs {
		templates = append(templates, &cluster.WorkerGroupSpecs[i].Template)
	}
	if spec.SubmitterPodTemplate != nil {
		templates = append(templates, spec.SubmitterPodTemplate)
	}

	for _, template := range templates {
		if original, found := originals[template.Labels[rayspec.KueuePodSetLabel]]; found {
			template.Labels = original.Labels
			template.Annotations = original.Annotations
			template.Spec.NodeSelector = original.Spec.NodeSelector
			template.Spec.Tolerations = original.Spec.Tolerations
		}
		isKueues := func(key, _ string) bool { return slices.Contains(kueuesOwnKeys, key) }
		maps.DeleteFunc(template.Labels, isKueues)
		maps.DeleteFunc(template.Annotations, isKueues)
		template.Spec.SchedulingGates = slices.DeleteFunc(template.Spec.SchedulingGates, func(gate corev1.PodSchedulingGate) bool {
			return strings.HasPrefix(gate.Name, kueuePrefix)
		})
	}
	return warning, nil
}

// templatesBeforeAdmission gives each pod set's template by its name. It is empty if the Workload cannot be read.
func templatesBeforeAdmission(ctx context.Context, reader client.Reader, job *rayv1.RayJob) (map[string]corev1.PodTemplateSpec, error) {
	templates := map[string]corev1.PodTemplateSpec{}
	ofJob := client.MatchingLabels{kueuePrefix + "job-uid": string(job.UID)}
	for _, kind := range WorkloadKinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := reader.List(ctx, list, client.InNamespace(job.Namespace), ofJob); err != nil || len(list.Items) == 0 {
			continue
		}

		var found workload
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(list.Items[0].Object, &found); err != nil {
			return nil, err
		}
		for _, podSet := range found.Spec.PodSets {
			templates[podSet.Name] = podSet.Template
		}
		break
	}
	return templates, nil
}
