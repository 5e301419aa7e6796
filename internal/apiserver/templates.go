package apiserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const (
	templateField = "computeTemplate"
	templateKey   = "ray.io/compute-template"
	typeLabel     = "ray.io/config-type"
	templateType  = "compute-template"

	defaultAccelerator = "nvidia.com/gpu"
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
		"name":            t.Name,
		"namespace":       t.Namespace,
		"cpu":             fmt.Sprint(t.CPU),
		"memory":          fmt.Sprint(t.Memory),
		"memory_unit":     t.MemoryUnit,
		"gpu":             fmt.Sprint(t.GPU),
		"gpu_accelerator": t.GPUAccelerator,
	}
	if t.ExtendedResources != nil {
		text, _ := json.Marshal(t.ExtendedResources)
		data["extended_resources"] = string(text)
	}
	if t.Tolerations != nil {
		text, _ := json.Marshal(t.Tolerations)
		data["tolerations"] = string(text)
	}

	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name:      t.Name,
			Namespace: t.Namespace,
			Labels:    map[string]string{typeLabel: templateType, templateKey: t.Name},
		},
		Data: data,
	}
}

// templateIn reads a stored template. With an error it still gives the fields that could be read.
func templateIn(stored *corev1.ConfigMap) (*computeTemplate, error) {
	t := &computeTemplate{
		Name:           stored.Name,
		Namespace:      stored.Namespace,
		MemoryUnit:     stored.Data["memory_unit"],
		GPUAccelerator: stored.Data["gpu_accelerator"],
	}
	jsonFields := map[string]any{
		"cpu":                &t.CPU,
		"memory":             &t.Memory,
		"gpu":                &t.GPU,
		"extended_resources": &t.ExtendedResources,
		"tolerations":        &t.Tolerations,
	}

	var damage error
	for key, field := range jsonFields {
		text := stored.Data[key]
		if text == "" {
			continue
		}
		if err := json.Unmarshal([]byte(text), field); err != nil {
			damage = badRequest("the key %s of ConfigMap %s cannot be read: delete the compute template, and create it again",
				key, stored.Name)
		}
	}
	return t, damage
}

// storedTemplate reads a template's ConfigMap. Any other ConfigMap counts as not found.
func storedTemplate(ctx context.Context, c *caller, key client.ObjectKey) (*corev1.ConfigMap, error) {
	stored := &corev1.ConfigMap{}
	err := c.Get(ctx, key, stored)
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if apierrors.IsNotFound(err) || stored.Labels[typeLabel] != templateType {
		return nil, apierrors.NewNotFound(corev1.Resource("compute_templates"), key.Name)
	}
	return stored, nil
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
	inNamespace := client.InNamespace(request.PathValue("namespace"))
	if err := c.List(request.Context(), &stored, inNamespace, client.MatchingLabels{typeLabel: templateType}); err != nil {
		return err
	}

	templates := []*computeTemplate{}
	for i := range stored.Items {
		t, _ := templateIn(&stored.Items[i]) // a damaged template must not hide the rest
		templates = append(templates, t)
	}
	return reply(w, map[string]any{"computeTemplates": templates})
}

func deleteTemplate(w http.ResponseWriter, request *http.Request, c *caller) error {
	stored, err := storedTemplate(request.Context(), c, keyOf(request))
	if err != nil {
		return err
	}
	if err := c.Delete(request.Context(), stored, client.Preconditions{UID: &stored.UID}); err != nil {
		return err
	}
	return reply(w, struct{}{})
}

func createTemplate(w http.ResponseWriter, request *http.Request, c *caller) error {
	body, err := readBody(w, request, c)
	if err != nil {
		return err
	}
	if err := c.memory.grow(parsingCost(body, yamlValueCost)); err != nil {
		return err
	}
	t, unknown, err := parseTemplate(body)
	if err != nil {
		return badRequest("the body is not a valid compute template: %v", err)
	}
	for _, field := range unknown {
		warn(w, "%q is unknown or has an unknown field, which is ignored", field)
	}

	namespace := request.PathValue("namespace")
	if err := t.check(namespace); err != nil {
		return err
	}
	t.Namespace = namespace

	if err := c.Create(request.Context(), t.configMap()); err != nil {
		return err
	}
	return reply(w, t)
}

// parseTemplate takes both gpuAccelerator and gpu_accelerator, as the gRPC gateway does. It also lists the fields that
// it has ignored in whole or in part, since clients of KubeRay's API server send some that no template has.
func parseTemplate(body []byte) (*computeTemplate, []string, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return nil, nil, err
	}

	t := &computeTemplate{}
	var unknown []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		// The decoder ignores case, so the two spellings differ only in their underscores.
		text, err := json.Marshal(map[string]json.RawMessage{strings.ReplaceAll(key, "_", ""): fields[key]})
		if err != nil {
			return nil, nil, err
		}
		if err := yaml.Unmarshal(text, t); err != nil {
			return nil, nil, err
		}
		if yaml.UnmarshalStrict(text, &computeTemplate{}) != nil {
			unknown = append(unknown, key)
		}
	}
	return t, unknown, nil
}

var memoryUnits = []string{"Ki", "Mi", "Gi", "Ti", "k", "M", "G", "T"}

func (t *computeTemplate) memoryUnit() string { return cmp.Or(t.MemoryUnit, "Gi") }

// check refuses a template that cannot be created in a namespace.
func (t *computeTemplate) check(namespace string) error {
	switch {
	case t.Name == "" || t.CPU == 0 || t.Memory == 0:
		return badRequest("name, cpu and memory are required")
	case t.Namespace != "" && t.Namespace != namespace:
		return badRequest("namespace differs from the one in the path: leave it out")
	case !slices.Contains(memoryUnits, t.memoryUnit()):
		return badRequest("memoryUnit is unknown: use Mi or Gi")
	}
	return nil
}
