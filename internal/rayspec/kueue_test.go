package rayspec

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func TestEveryFieldOfAWorkerGroupCanSurviveKueue(t *testing.T) {
	safe := []string{
		// KubeRay's types have these.
		"GroupName", "IdleTimeoutSeconds", "Labels", "MaxReplicas", "MinReplicas", "NumOfHosts", "Priority",
		"RayStartParams", "Replicas", "Resources", "ScaleStrategy", "Suspend", "Template",
		// An annotation of the template stands for this one.
		"DrainTimeoutSeconds",
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[rayv1.WorkerGroupSpec]()) {
		assert.Contains(t, safe, field.Name, "Kueue's admission would erase it: put it outside workerGroupSpecs")
	}
}
