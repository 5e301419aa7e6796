package apiserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const (
	templateField = "computeTemplate"
	templateKey   = "ray.io/compute-template"
	typeLabel     = "ray.io/config-type"
	templateType  = "compute-template"
)

// computeTemplate is a named size of pod. It is stored as a ConfigMap.
type computeTemplate struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	CPU       uint32 `json:"cpu"`
	// Memory is in MemoryUnit, by default Gi.
	Memory            uint32              `json:"memory"`
	MemoryUnit        string              `json:"memoryUnit,omitempty"`
	GPU               uint32              `json:"gpu,omitempty"`
	GPUAccelerator    string              `json:"gpuAccelerator,omitempty"`
	ExtendedResources map[string]uint32   `json:"extendedResources,omitempty"`
	Tolerations       []corev1.Toleration `json:"tolerations,omitempty"`
}

func (t *computeTemplate) configMap() *corev1.ConfigMap {
	data := map[string]string{
		"name": t.Name, "namespace": t.Namespace, "cpu": fmt.Sprint(t.CPU), "memory": fmt.Sprint(t.Memory), "memory_unit": t.MemoryUnit,
		"gpu": fmt.Sprint(t.GPU), "gpu_accelerator": t.GPUAccelerator,
	}
	for key, value := range map[string]any{"extended_resources": t.ExtendedResources, "tolerations": t.Tolerations} {
		if text, _ := json.Marshal(value); string(text) != "null" {
			data[key] = string(text)
		}
	}
	return &corev1.ConfigMap{Data: data, ObjectMeta: metav1.ObjectMeta{Name: t.Name, Namespace: t.Namespace, Labels: map[string]string{typeLabel: templateType, templateKey: t.Name}}}
}

func templateIn(stored *corev1.ConfigMap) (t *computeTemplate, err error) {
	t = &computeTemplate{Name: stored.Name, Namespace: stored.Namespace, MemoryUnit: stored.Data["memory_unit"], GPUAccelerator: stored.Data["gpu_accelerator"]}
	for key, field := range map[string]any{"cpu": &t.CPU, "memory": &t.Memory, "gpu": &t.GPU, "extended_resources": &t.ExtendedResources, "tolerations": &t.Tolerations} {
		if text := stored.Data[key]; text != "" && json.Unmarshal([]byte(text), field) != nil {
			err = apierrors.NewBadRequest(fmt.Sprintf("the key %s of ConfigMap %s cannot be read: delete the compute template, and create it again", key, stored.Name))
		}
	}
	return t, err
}

// storedTemplate takes any other ConfigMap for absent.
func storedTemplate(ctx context.Context, c *caller, key client.ObjectKey) (*corev1.ConfigMap, error) {
	stored := &corev1.ConfigMap{}
	err := c.Get(ctx, key, stored)
	if apierrors.IsNotFound(err) || err == nil && stored.Labels[typeLabel] != templateType {
		err = apierrors.NewNotFound(corev1.Resource("compute_templates"), key.Name)
	}
	return stored, err
}

func readTemplate(ctx context.Context, c *caller, key client.ObjectKey) (*computeTemplate, error) {
	stored, err := storedTemplate(ctx, c, key)
	if err != nil {
		return nil, err
	}
	return templateIn(stored)
}

func getTemplate(w http.ResponseWriter, request *http.Request, c *caller) error {
	t, err := readTemplate(request.Context(), c, keyOf(request))
	if err != nil {
		return err
	}
	return reply(w, t)
}

func listTemplates(w http.ResponseWriter, request *http.Request, c *caller) error {
	var stored corev1.ConfigMapList
	if err := c.List(request.Context(), &stored, client.InNamespace(request.PathValue("namespace")), client.MatchingLabels{typeLabel: templateType}); err != nil {
		return err
	}
	templates := []*computeTemplate{}
	for i := range stored.Items {
		t, _ := templateIn(&stored.Items[i]) // a damaged one must not hide the rest
		templates = append(templates, t)
	}
	return reply(w, map[string]any{"computeTemplates": templates})
}

func deleteTemplate(w http.ResponseWriter, request *http.Request, c *caller) error {
	stored, err := storedTemplate(request.Context(), c, keyOf(request))
	if err == nil {
		err = c.Delete(request.Context(), stored, client.Preconditions{UID: &stored.UID})
	}
	if err != nil {
		return err
	}
	return reply(w, struct{}{})
}

func createTemplate(w http.ResponseWriter, request *http.Request, c *caller) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxBody))
	if err != nil {
		return err
	}
	// Clients of the gRPC gateway write either gpuAccelerator or gpu_accelerator.
	var fields map[string]json.RawMessage
	respelt, t := map[string]json.RawMessage{}, &computeTemplate{}
	if err = json.Unmarshal(body, &fields); err == nil {
		for key, value := range fields {
			respelt[strings.ReplaceAll(key, "_", "")] = value
		}
		body, _ = json.Marshal(respelt)
		err = yaml.UnmarshalStrict(body, t)
	}
	switch namespace := request.PathValue("namespace"); {
	case err != nil:
		return apierrors.NewBadRequest("the body is no compute template: " + err.Error())
	case t.Name == "" || t.CPU == 0 || t.Memory == 0:
		return apierrors.NewBadRequest("name, cpu and memory are required")
	case cmp.Or(t.Namespace, namespace) != namespace:
		return apierrors.NewBadRequest("namespace differs from the one in the path: leave it out")
	case !strings.Contains(" Ki Mi Gi Ti k M G T ", " "+cmp.Or(t.MemoryUnit, "Gi")+" "):
		return apierrors.NewBadRequest("memoryUnit is unknown: use Mi or Gi")
	default:
		t.Namespace = namespace
	}
	if err := c.Create(request.Context(), t.configMap()); err != nil {
		return err
	}
	return reply(w, t)
}

var clusterSpecPaths = map[string][]string{
	"rayclusters": {"spec"}, "rayjobs": {"spec", "rayClusterSpec"}, "rayservices": {"spec", "rayClusterConfig"}, "raycronjobs": {"spec", "jobTemplate", "rayClusterSpec"},
}

// expandTemplates turns each group's computeTemplate into its Ray container's resources and its pod's tolerations.
func expandTemplates(ctx context.Context, c *caller, namespace, plural string, body []byte) ([]byte, error) {
	var object map[string]any
	if text, err := yaml.YAMLToJSON(body); err != nil || kjson.Unmarshal(text, &object) != nil {
		return nil, apierrors.NewBadRequest("the body is no JSON or YAML object")
	}
	found, _, _ := unstructured.NestedFieldNoCopy(object, clusterSpecPaths[plural]...)
	spec, _ := found.(map[string]any)
	workers, _ := spec["workerGroupSpecs"].([]any)
	for _, item := range append([]any{spec["headGroupSpec"]}, workers...) {
		group, _ := item.(map[string]any)
		name, named := group[templateField].(string)
		if !named {
			continue
		}
		if delete(group, templateField); name == "" {
			continue
		}
		if err := checkNames(namespace, name); err != nil {
			return nil, err
		}
		t, err := readTemplate(ctx, c, client.ObjectKey{Namespace: namespace, Name: name})
		if apierrors.IsNotFound(err) {
			return nil, apierrors.NewBadRequest(fmt.Sprintf("%s: there is no compute template %s in the namespace %s: create it first", templateField, name, namespace))
		} else if err != nil {
			return nil, err
		}
		if !t.applyTo(group) {
			return nil, apierrors.NewBadRequest("the group with the " + templateField + " " + name + " needs a template with a container")
		}
	}
	return json.Marshal(object)
}

func (t *computeTemplate) applyTo(group map[string]any) (ok bool) {
	found, _, _ := unstructured.NestedFieldNoCopy(group, "template", "spec")
	pod, _ := found.(map[string]any)
	containers, _ := pod["containers"].([]any)
	if len(containers) == 0 {
		return false
	}
	ray, ok := containers[0].(map[string]any)
	amounts := map[string]string{"cpu": fmt.Sprint(t.CPU), "memory": fmt.Sprint(t.Memory) + cmp.Or(t.MemoryUnit, "Gi")}
	if t.GPU > 0 {
		amounts[cmp.Or(t.GPUAccelerator, "nvidia.com/gpu")] = fmt.Sprint(t.GPU)
	}
	for name, count := range t.ExtendedResources {
		amounts[name] = strconv.Itoa(int(count))
	}
	for name, amount := range amounts {
		for _, bound := range []string{"requests", "limits"} {
			ok = ok && unstructured.SetNestedField(ray, amount, "resources", bound, name) == nil
		}
	}
	tolerations, _ := pod["tolerations"].([]any)
	for _, toleration := range t.Tolerations {
		tolerations = append(tolerations, toleration)
		pod["tolerations"] = tolerations
	}
	return ok && unstructured.SetNestedField(group, t.Name, "template", "metadata", "annotations", templateKey) == nil
}
