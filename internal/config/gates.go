package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Gate is the name of a feature gate. A gate allows or forbids a feature; a field turns it on.
type Gate string

// The feature gates.
const (
	GateStatusConditions   Gate = "RayClusterStatusConditions"
	GateJobDeletionPolicy  Gate = "RayJobDeletionPolicy"
	GateMultiHostIndexing  Gate = "RayMultiHostIndexing"
	GateIncrementalUpgrade Gate = "RayServiceIncrementalUpgrade"
	GateCronJob            Gate = "RayCronJob"
	GateSubmitterRestart   Gate = "SidecarSubmitterRestart"
	GateNetworkPolicy      Gate = "RayClusterNetworkPolicy"
	GateMTLS               Gate = "RayClusterMTLS"
	GateEmbeddedStorage    Gate = "GCSFaultToleranceEmbeddedStorage"
	GateHistoryServer      Gate = "RayClusterHistoryServer"
	GateWorkloadAPI        Gate = "KubernetesWAS"
)

var gateDefaults = map[Gate]bool{
	GateStatusConditions:   true,
	GateJobDeletionPolicy:  true,
	GateMultiHostIndexing:  true,
	GateIncrementalUpgrade: true,
	GateCronJob:            true,
	GateNetworkPolicy:      true,
	GateMTLS:               true,
	GateEmbeddedStorage:    true,
	GateHistoryServer:      true,
	// These two need a newer Kubernetes than most clusters have.
	GateSubmitterRestart: false,
	GateWorkloadAPI:      false,
}

// These two set every gate of a stage that is not set by its own name.
const (
	allAlpha Gate = "AllAlpha"
	allBeta  Gate = "AllBeta"
)

// betaGates are the gates that KubeRay turns on by default. The others are its alpha gates.
var betaGates = []Gate{GateStatusConditions, GateJobDeletionPolicy, GateMultiHostIndexing, GateIncrementalUpgrade}

func stageOf(gate Gate) Gate {
	if slices.Contains(betaGates, gate) {
		return allBeta
	}
	return allAlpha
}

// Gates holds the gates that were set. It is a flag.Value.
type Gates map[Gate]bool

// Enabled reports the gate's setting, or else its stage's, or else its default.
func (g Gates) Enabled(gate Gate) bool {
	if enabled, ok := g[gate]; ok {
		return enabled
	}
	if enabled, ok := g[stageOf(gate)]; ok {
		return enabled
	}
	return gateDefaults[gate]
}

// Without gives a copy in which a gate is off.
func (g Gates) Without(gate Gate) Gates {
	copied := Gates{}
	maps.Copy(copied, g)
	copied[gate] = false
	return copied
}

// Set reads "Name=true,Other=false".
func (g Gates) Set(text string) error {
	for _, setting := range splitList(text) {
		name, value, _ := strings.Cut(setting, "=")
		gate := Gate(strings.TrimSpace(name))
		if gate == "MTLS" {
			gate = GateMTLS
		}
		isStage := gate == allAlpha || gate == allBeta
		if _, known := gateDefaults[gate]; !known && !isStage {
			return fmt.Errorf("unknown feature gate %q: the gates are %v", gate, slices.Sorted(maps.Keys(gateDefaults)))
		}

		enabled, err := strconv.ParseBool(strings.TrimSpace(value))
		if err != nil {
			return fmt.Errorf("feature gate %s has no valid value: write %s=true or %s=false", gate, gate, gate)
		}
		g[gate] = enabled
	}
	return nil
}

func (g Gates) String() string {
	var settings []string
	for _, gate := range slices.Sorted(maps.Keys(g)) {
		settings = append(settings, fmt.Sprintf("%s=%t", gate, g[gate]))
	}
	return strings.Join(settings, ",")
}
