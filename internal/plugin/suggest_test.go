package plugin

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestASuggestedCommandFindsTheSameObject(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("main.py", nil, 0o644))
	job := fixture.Job(rayv1.HTTPMode, "true")
	job.Spec.Output = &rayv1.JobOutput{}
	api := plainKubernetes(t, job, fixture.Service(func(s *rayv1.RayService) { s.Spec.Suspend = true }))

	for line, want := range map[string]string{
		"job submit --name=new --no-wait -- true": "job stop new",
		"job logs j":               "job logs -f j",
		"job output j":             "job wait j --output DIR",
		"job stop j --timeout=1ms": "doctor rayjob/j",
		"serve deploy s main:app":  "resume rayservice/s",
	} {
		result := runWith(t, api, "", "--context=prod --token=sesame "+line)
		if result.err != nil {
			result.said += result.err.Error()
		}
		assert.Contains(t, result.said, "kubectl ray "+want+" -n ns --context=prod", line)
		assert.NotContains(t, result.said, "sesame", line)
	}
}

func TestASuggestedCommandDoesNotFallBackOnTheProjectsNamespace(t *testing.T) {
	t.Setenv("KUBECONFIG", os.DevNull)
	a := &app{flags: genericclioptions.NewConfigFlags(true)}
	assert.Equal(t, "kubectl ray job stop j", a.suggest(a.namespace(), "job stop", "j"))

	a.project.ignored = true
	assert.Equal(t, "kubectl ray job stop j -n "+a.namespace(), a.suggest(a.namespace(), "job stop", "j"))
}
