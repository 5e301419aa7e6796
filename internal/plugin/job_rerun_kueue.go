package plugin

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

// workload is the part of Kueue's Workload that has the pod templates as they were before the admission.
type workload struct {
	Spec struct {
		PodSets []struct {
			Name     string                 `json:"name"`
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"podSets"`
	} `json:"spec"`
}

// undoAdmission takes out of a copy of a job's spec what Kueue put there, which would tie it to the same nodes.
func (a *app) undoAdmission(ctx context.Context, admitted *rayv1.RayJob, spec *rayv1.RayJobSpec) error {
	cluster := spec.RayClusterSpec
	if cluster == nil || !rayspec.AdmittedByKueue(cluster) {
		return nil
	}
	originals, err := a.templatesBeforeAdmission(ctx, admitted)
	if err != nil {
		return err
	}
	if len(originals) == 0 {
		a.say("Warning: Kueue's Workload of %s cannot be read, so the new job keeps any node selectors "+
			"and tolerations that Kueue added", targetOf(admitted))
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
	return nil
}

// templatesBeforeAdmission gives each pod set's template by its name. It is empty if the Workload cannot be read.
func (a *app) templatesBeforeAdmission(ctx context.Context, job *rayv1.RayJob) (map[string]corev1.PodTemplateSpec, error) {
	templates := map[string]corev1.PodTemplateSpec{}
	ofJob := client.MatchingLabels{kueuePrefix + "job-uid": string(job.UID)}
	for _, version := range []string{"v1beta2", "v1beta1"} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(schema.GroupVersionKind{Group: "kueue.x-k8s.io", Version: version, Kind: "WorkloadList"})
		if err := a.client.List(ctx, list, client.InNamespace(job.Namespace), ofJob); err != nil || len(list.Items) == 0 {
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
