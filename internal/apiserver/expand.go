package apiserver

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/computetemplate"
	"github.com/heliostat/heliostat/internal/httpwarning"
)

const templateField = "computeTemplate"

// clusterSpecPaths says where each kind keeps its cluster's spec.
var clusterSpecPaths = map[string][]string{
	"rayclusters":     {"spec"},
	"rayjobs":         {"spec", "rayClusterSpec"},
	"rayservices":     {"spec", "rayClusterConfig"},
	"raycronjobs":     {"spec", "jobTemplate", "rayClusterSpec"},
	"rayclusterpools": {"spec", "rayClusterSpec"},
}

// expandTemplates turns each group's computeTemplate into its Ray container's resources and its pod's tolerations.
func expandTemplates(ctx context.Context, w http.ResponseWriter, c *caller, named target, object map[string]any) error {
	spec := mappingAt(object, clusterSpecPaths[named.plural]...)
	workers, _ := spec["workerGroupSpecs"].([]any)
	for _, item := range append([]any{spec["headGroupSpec"]}, workers...) {
		group, _ := item.(map[string]any)
		warnOfSidecars(w, group)
		if err := expandGroup(ctx, c, named.Namespace, group); err != nil {
			return err
		}
	}
	return nil
}

// warnOfSidecars says that they keep their size. Giving each the template's would count its GPUs several times.
func warnOfSidecars(w http.ResponseWriter, group map[string]any) {
	name, _ := group[templateField].(string)
	containers, _ := mappingAt(group, "template", "spec")["containers"].([]any)
	if name != "" && len(containers) > 1 {
		httpwarning.Add(w.Header(), "the compute template %q sizes only the first container, where KubeRay sizes all: "+
			"give the others resources of their own", name)
	}
}

// mappingAt is the mapping at a path, or nil.
func mappingAt(object map[string]any, path ...string) map[string]any {
	found, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	mapping, _ := found.(map[string]any)
	return mapping
}

func expandGroup(ctx context.Context, c *caller, namespace string, group map[string]any) error {
	name, isText := group[templateField].(string)
	if !isText {
		return nil
	}
	delete(group, templateField)
	if name == "" {
		return nil
	}
	if err := checkNames(namespace, name); err != nil {
		return err
	}

	t, err := computetemplate.Get(ctx, c, client.ObjectKey{Namespace: namespace, Name: name})
	if apierrors.IsNotFound(err) {
		return badRequest("%s: there is no compute template %s in the namespace %s: create it first",
			templateField, name, namespace)
	}
	if err != nil {
		return err
	}

	// Each group gets a copy, so a small body can grow large.
	text, _ := json.Marshal(t)
	if err := c.memory.grow(parsingCost(text, jsonValueCost)); err != nil {
		return err
	}
	if err := applyTemplate(t, group); err != nil {
		return badRequest("the group with the %s %s needs a template with a container", templateField, name)
	}
	return nil
}

// applyTemplate fails if the group's pod template does not have the shape of one.
func applyTemplate(t *computetemplate.Template, group map[string]any) error {
	pod := mappingAt(group, "template", "spec")
	containers, _ := pod["containers"].([]any)
	if len(containers) == 0 {
		return errors.New("the pod has no container")
	}
	rayContainer, isMapping := containers[0].(map[string]any)
	if !isMapping {
		return errors.New("the first container is not a mapping")
	}

	for name, quantity := range t.Resources() {
		for _, bound := range []string{"requests", "limits"} {
			if err := unstructured.SetNestedField(rayContainer, quantity, "resources", bound, name); err != nil {
				return err
			}
		}
	}

	if len(t.Tolerations) > 0 {
		tolerations, _ := pod["tolerations"].([]any)
		for _, toleration := range t.Tolerations {
			tolerations = append(tolerations, toleration)
		}
		pod["tolerations"] = tolerations
	}
	return unstructured.SetNestedField(group, t.Name, "template", "metadata", "annotations", computetemplate.NameKey)
}
