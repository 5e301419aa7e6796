package desired_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestASubmitterOnlyFollowsIfItWouldAddNothing(t *testing.T) {
	for name, test := range map[string]struct {
		spec    rayv1.RayJobSpec
		follows bool
	}{
		"a plain entrypoint":     {rayv1.RayJobSpec{Entrypoint: "python main.py"}, true},
		"the cluster's variable": {rayv1.RayJobSpec{Entrypoint: "echo $HOME $(date) ${A}"}, true},
		"remote code":            {rayv1.RayJobSpec{RuntimeEnvYAML: "working_dir: s3://b/c.zip"}, true},

		"a template":                {rayv1.RayJobSpec{SubmitterPodTemplate: &corev1.PodTemplateSpec{}}, false},
		"an escaped dollar":         {rayv1.RayJobSpec{Entrypoint: `echo \$HOME`}, false},
		"the submitter's variable":  {rayv1.RayJobSpec{Entrypoint: "echo ${RAY_JOB_SUBMISSION_ID}"}, false},
		"one in metadata":           {rayv1.RayJobSpec{Metadata: map[string]string{"a": "$(HELIOSTAT_JOB_NAME)"}}, false},
		"one that YAML has escaped": {rayv1.RayJobSpec{RuntimeEnvYAML: `env_vars: {A: "\x24RAY_DASHBOARD_ADDRESS"}`}, false},
		"a local directory":         {rayv1.RayJobSpec{RuntimeEnvYAML: "working_dir: /app"}, false},
		"a local module":            {rayv1.RayJobSpec{RuntimeEnvYAML: "py_modules: ['s3://b/c.zip', lib]"}, false},
	} {
		job := fixture.Job("", "")
		test.spec.RayClusterSpec = job.Spec.RayClusterSpec
		job.Spec = test.spec
		job.Status.Output = &rayv1.JobOutputStatus{Directory: "/out"}
		b := desired.JobBuilder{Job: job, Config: config.Default()}
		assert.False(t, desired.IsFollower(b.Submitter(b.Cluster(), rayspec.Posture{})), "%s, with no session", name)
		job.Status.RaySession = "s"
		assert.Equal(t, test.follows, desired.IsFollower(b.Submitter(b.Cluster(), rayspec.Posture{})), name)
	}
}
