package apiserver

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/heliostat/heliostat/internal/computetemplate"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/teamdefaults"
)

// sizeOf gives what the form shows of a container: its limits, or else its requests.
func sizeOf(container *corev1.Container) teamdefaults.Size {
	amountOf := func(name corev1.ResourceName) teamdefaults.Amount {
		quantity, isLimited := container.Resources.Limits[name]
		if !isLimited {
			quantity = container.Resources.Requests[name]
		}
		return teamdefaults.Amount(quantity.String())
	}
	return teamdefaults.Size{
		CPU:    amountOf(corev1.ResourceCPU),
		Memory: amountOf(corev1.ResourceMemory),
		GPU:    amountOf(acceleratorOf(container)),
	}
}

func acceleratorOf(container *corev1.Container) corev1.ResourceName {
	for _, name := range slices.Sorted(maps.Keys(container.Resources.Limits)) {
		if rayspec.IsGPU(string(name)) {
			return name
		}
	}
	return computetemplate.DefaultAccelerator
}

// resize gives a container the amounts that the user has changed, and leaves the others as they are.
func resize(container *corev1.Container, nodeType string, before, after teamdefaults.Size) error {
	amounts := []struct {
		field         string
		resource      corev1.ResourceName
		before, after teamdefaults.Amount
		parse         func(teamdefaults.Amount) (resource.Quantity, error)
	}{
		{field: "cpu", resource: corev1.ResourceCPU, before: before.CPU, after: after.CPU, parse: parseCPUs},
		{field: "memory", resource: corev1.ResourceMemory, before: before.Memory, after: after.Memory, parse: parseMemory},
		{field: "gpu", resource: acceleratorOf(container), before: before.GPU, after: after.GPU, parse: parseGPUs},
	}

	for _, amount := range amounts {
		if isSameAmount(amount.before, amount.after) {
			continue
		}
		quantity, err := amount.parse(amount.after)
		if err != nil {
			return badRequest("%s.%s %v", nodeType, amount.field, err)
		}
		setLimit(&container.Resources, amount.resource, quantity)
	}
	return nil
}

func isSameAmount(a, b teamdefaults.Amount) bool {
	first, isFirstValid := parseAmount(a)
	second, isSecondValid := parseAmount(b)
	return isFirstValid && isSecondValid && first.Equal(second)
}

// setLimit takes zero for no limit. A request moves with the limit, unless it was the lower and still is.
func setLimit(resources *corev1.ResourceRequirements, name corev1.ResourceName, limit resource.Quantity) {
	if limit.IsZero() {
		delete(resources.Limits, name)
		delete(resources.Requests, name)
		return
	}

	request, isRequested := resources.Requests[name]
	staysLower := request.Cmp(resources.Limits[name]) < 0 && request.Cmp(limit) < 0
	if isRequested && !staysLower {
		resources.Requests[name] = limit
	}
	if resources.Limits == nil {
		resources.Limits = corev1.ResourceList{}
	}
	resources.Limits[name] = limit
}

func parseCPUs(amount teamdefaults.Amount) (resource.Quantity, error) {
	quantity, valid := parseAmount(amount)
	hasUnitOfMemory := strings.ContainsAny(string(amount), "kKMGTPEi")
	if !valid || hasUnitOfMemory {
		return quantity, errors.New("is not a number of CPUs: write it as in 2 or 0.5")
	}
	return quantity, nil
}

func parseMemory(amount teamdefaults.Amount) (resource.Quantity, error) {
	quantity, valid := parseAmount(amount)
	if !valid {
		return quantity, errors.New("is not a valid quantity: write it as in 4Gi")
	}
	if rayspec.LacksMemoryUnit(quantity) {
		return quantity, errors.New("is less than 1Mi, because it counts bytes: give it a unit, as in 4Gi or 512Mi")
	}
	return quantity, nil
}

func parseGPUs(amount teamdefaults.Amount) (resource.Quantity, error) {
	quantity, valid := parseAmount(amount)
	if !valid || quantity.MilliValue()%1000 != 0 {
		return quantity, errors.New("is not a whole number: write it as in 1")
	}
	return quantity, nil
}

// plainAmount leaves out long numbers and large exponents, which take the parser of quantities minutes.
var plainAmount = regexp.MustCompile(`^\+?\.?[0-9][0-9.]{0,23}([A-Za-z]{0,2}|[eE][-+]?[0-9]{1,2})$`)

func parseAmount(amount teamdefaults.Amount) (resource.Quantity, bool) {
	if !plainAmount.MatchString(string(amount)) {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(string(amount))
	return quantity, err == nil
}
