package raypoll

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/internal/ray"
)

func TestMetricLabels(t *testing.T) {
	for want, call := range map[string]ray.Call{
		"jobs ok":           {Path: "/api/jobs/j/stop", Code: 200},
		"serve refused":     {Path: "/api/serve/applications/", Code: 400},
		"state ok":          {Path: "/api/v0/actors?limit=5000", Code: 200},
		"probe unreachable": {Path: "/-/healthz"},
		"other refused":     {Path: "/api/version", Code: 401},
	} {
		assert.Equal(t, want, apiLabel(call)+" "+outcomeLabel(call))
	}
}
