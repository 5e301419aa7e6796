package validate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

func assertWarns(t *testing.T, result Result, words string) {
	t.Helper()
	assert.Empty(t, result.Faults)
	if words == "" {
		assert.Empty(t, result.Warnings)
	}
	assert.Contains(t, result.Warnings.String(), words)
}

func TestLocalCodeOfAJob(t *testing.T) {
	const inSubmitter = "working_dir is a path in the submitter's container"
	mounted := &corev1.Container{VolumeMounts: []corev1.VolumeMount{{Name: "code", MountPath: "/code/"}}}
	for name, test := range map[string]struct {
		mode       rayv1.JobSubmissionMode
		runtimeEnv string
		submitter  *corev1.Container
		want       string
	}{
		"default":        {runtimeEnv: "working_dir: .", want: inSubmitter},
		"sidecar":        {mode: rayv1.SidecarMode, runtimeEnv: "working_dir: /app", want: inSubmitter},
		"HTTP":           {mode: rayv1.HTTPMode, runtimeEnv: "working_dir: .", want: "in HTTPMode: use `kubectl ray job submit`"},
		"module":         {mode: rayv1.HTTPMode, runtimeEnv: "py_modules: [s3://a.zip, lib]", want: "py_modules[1] is a local"},
		"interactive":    {mode: rayv1.InteractiveMode, runtimeEnv: "working_dir: ."},
		"remote":         {runtimeEnv: "{working_dir: 'https://example.com/a.zip', py_modules: ['file:///b.zip']}"},
		"wrong types":    {runtimeEnv: "{working_dir: 1, py_modules: lib}"},
		"mounted":        {runtimeEnv: "{working_dir: /code, py_modules: [/code/lib]}", submitter: mounted},
		"beside a mount": {runtimeEnv: "working_dir: /code2", submitter: mounted, want: inSubmitter},
		"workingDir":     {runtimeEnv: "working_dir: .", submitter: &corev1.Container{WorkingDir: "/app"}},
		"own command":    {runtimeEnv: "working_dir: .", submitter: &corev1.Container{Command: []string{"mine"}}},
	} {
		t.Run(name, func(t *testing.T) {
			job := fixture.Job(test.mode, "true")
			job.Spec.RuntimeEnvYAML = test.runtimeEnv
			if test.submitter != nil {
				pod := corev1.PodSpec{Containers: []corev1.Container{*test.submitter}}
				job.Spec.SubmitterPodTemplate = &corev1.PodTemplateSpec{Spec: pod}
			}
			assertWarns(t, Object(job, config.Default()), test.want)
		})
	}
}

func TestLocalCodeOfACronJob(t *testing.T) {
	for _, mode := range []rayv1.JobSubmissionMode{"", rayv1.HTTPMode, rayv1.InteractiveMode} {
		job := fixture.Job(mode, "true")
		job.Spec.RuntimeEnvYAML = "working_dir: ."
		cron := &rayv1.RayCronJob{ObjectMeta: job.ObjectMeta}
		cron.Spec = rayv1.RayCronJobSpec{Schedule: "@daily", JobTemplate: job.Spec}
		assertWarns(t, Object(cron, config.Default()), "use `kubectl ray job submit --schedule`")
	}
}

func TestLocalCodeOfAService(t *testing.T) {
	for application, want := range map[string]string{
		"{runtime_env: {working_dir: s3://a.zip}}":                                 "",
		"{runtime_env: 1, deployments: x}":                                         "",
		"{runtime_env: {working_dir: .}}":                                          "use `kubectl ray serve deploy`",
		"{deployments: [{ray_actor_options: {runtime_env: {py_modules: [lib]}}}]}": "[0].ray_actor_options.runtime_env.py_modules[0]",
	} {
		service := fixture.Service()
		service.Spec.ServeConfigV2 = "applications: [" + application + "]"
		assertWarns(t, Object(service, config.Default()), want)
	}
}
