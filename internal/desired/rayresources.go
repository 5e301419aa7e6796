package desired

import (
	"encoding/json"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// accelerators maps Kubernetes' names to Ray's, in order of precedence.
var accelerators = []struct {
	kubernetes corev1.ResourceName
	ray        string
}{
	{"aws.amazon.com/neuroncore", "neuron_cores"},
	{rayspec.ResourceTPU, "TPU"},
}

// addResourceParams tells Ray what the node offers: what the group declares, and for the rest what
// the container is limited to.
func addResourceParams(params map[string]string, group rayspec.Group) {
	addDeclaredResources(params, group.Resources)
	container := group.RayContainer().Resources
	detect := func(param string, quantity *resource.Quantity) {
		if !quantity.IsZero() {
			setDefault(params, param, roundedUp(quantity))
		}
	}
	detect("num-cpus", container.Limits.Cpu())
	detect("num-cpus", container.Requests.Cpu())
	detect("memory", container.Limits.Memory())
	detect("num-gpus", new(rayspec.GPUs(container.Limits)))
	addAccelerator(params, container.Limits)
}

func addDeclaredResources(params, declared map[string]string) {
	totals := corev1.ResourceList{}
	custom := map[string]float64{}
	for name, text := range declared {
		quantity, err := resource.ParseQuantity(text)
		if err != nil {
			continue // the validator reports it
		}
		param := corev1.ResourceName(resourceParam(name))
		if param == "" {
			custom[name] = quantity.AsFloat64Slow()
			continue
		}
		quantity.Add(totals[param])
		totals[param] = quantity
	}
	for param, total := range totals {
		params[string(param)] = roundedUp(&total)
	}
	if len(custom) > 0 {
		setCustomResources(params, custom)
	}
}

// resourceParam is the flag that a declared resource has to itself, or empty.
func resourceParam(name string) string {
	name = strings.ToLower(name)
	switch {
	case name == "cpu":
		return "num-cpus"
	case name == "memory":
		return "memory"
	case rayspec.IsGPU(name):
		return "num-gpus"
	}
	return ""
}

// addAccelerator declares the container's first accelerator, unless the user has declared one.
func addAccelerator(params map[string]string, limits corev1.ResourceList) {
	custom, readable := customResources(params["resources"])
	if !readable {
		return
	}
	for _, accelerator := range accelerators {
		if _, named := custom[accelerator.ray]; named {
			return
		}
	}
	for _, accelerator := range accelerators {
		if limit := limits[accelerator.kubernetes]; !limit.IsZero() {
			custom[accelerator.ray] = limit.AsFloat64Slow()
			setCustomResources(params, custom)
			return
		}
	}
}

// customResources reads the resources parameter in its three spellings: {"A": 1}, '{"A": 1}' and "{\"A\": 1}".
func customResources(param string) (custom map[string]float64, readable bool) {
	param = strings.TrimSpace(param)
	switch {
	case param == "":
		return map[string]float64{}, true
	case hasOwnQuotes(param) && param[0] == '"':
		param = strings.ReplaceAll(param[1:len(param)-1], `\"`, `"`)
	case hasOwnQuotes(param):
		param = param[1 : len(param)-1]
	}
	err := json.Unmarshal([]byte(param), &custom)
	return custom, err == nil && custom != nil
}

// setCustomResources stores bare JSON, which rayStart quotes.
func setCustomResources(params map[string]string, custom map[string]float64) {
	if text, err := json.Marshal(custom); err == nil {
		params["resources"] = string(text)
	}
}

func roundedUp(quantity *resource.Quantity) string { return strconv.FormatInt(quantity.Value(), 10) }
