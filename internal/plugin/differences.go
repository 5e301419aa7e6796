package plugin

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
)

// warnOfDifferences says where KubeRay's plugin would have made another cluster of a shape, if that is likely to matter.
func (a *app) warnOfDifferences(shape *clusterShape) {
	for _, warning := range shape.differences() {
		a.say("Warning: %s", warning)
	}
}

func (s *clusterShape) differences() []string {
	var warnings []string
	hasSmallGroup := hasLessThanOneCPU(s.Head) || slices.ContainsFunc(s.Workers, hasLessThanOneCPU)
	if hasSmallGroup && !s.NoCPULimits {
		warnings = append(warnings, "Ray starts slowly under a limit of less than 1 CPU: "+
			"use --no-cpu-limits to set only requests, as KubeRay's plugin does")
	}

	for i := 1; i < len(s.Workers); i++ {
		if s.Workers[i].Name == "" {
			const format = "worker-groups[%d] is called %s, where KubeRay's plugin has default-group-N: give it a name"
			warnings = append(warnings, fmt.Sprintf(format, i, unnamedGroup(i)))
		}
	}
	return warnings
}

func hasLessThanOneCPU(g groupShape) bool {
	cpus, err := resource.ParseQuantity(cmp.Or(g.CPU, defaultCPU))
	return err == nil && cpus.Sign() > 0 && cpus.CmpInt64(1) < 0
}
