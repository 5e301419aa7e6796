package desired

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// A job learns from its environment who it is and which attempt this is, so that it can resume from a checkpoint.
// Its own cluster has the variables in its pods. That works whoever submits, and lets Ray use the worker processes
// that it has started ahead. On a shared cluster, or a pool's, they go in the runtime environment.

func (j JobBuilder) attemptEnv() []corev1.EnvVar {
	variables := []corev1.EnvVar{
		env(rayspec.EnvJobName, j.Job.Name),
		env(rayspec.EnvJobUID, string(j.Job.UID)),
		env(rayspec.EnvJobAttempt, strconv.Itoa(int(rayspec.Attempt(&j.Job.Status)))),
		env(rayv1.EnvOutputDir, j.outputDir()),
	}
	// A job that is only rendered has no UID, and most have no output.
	return slices.DeleteFunc(variables, func(variable corev1.EnvVar) bool { return variable.Value == "" })
}

func (j JobBuilder) addAttemptEnvToPods(spec *rayv1.RayClusterSpec) {
	pods := []*corev1.PodSpec{&spec.HeadGroupSpec.Template.Spec}
	for i := range spec.WorkerGroupSpecs {
		pods = append(pods, &spec.WorkerGroupSpecs[i].Template.Spec)
	}
	for _, pod := range pods {
		for i := range pod.InitContainers {
			j.addAttemptEnv(&pod.InitContainers[i])
		}
		for i := range pod.Containers {
			j.addAttemptEnv(&pod.Containers[i])
		}
	}
}

// addAttemptEnv puts the variables first, so that the user's own can refer to them as $(NAME). Theirs win.
func (j JobBuilder) addAttemptEnv(container *corev1.Container) {
	lacking := slices.DeleteFunc(j.attemptEnv(), func(variable corev1.EnvVar) bool {
		return slices.ContainsFunc(container.Env, func(own corev1.EnvVar) bool { return own.Name == variable.Name })
	})
	container.Env = append(lacking, container.Env...)
}

// withAttemptEnv adds the variables to a runtime environment. A malformed env_vars is left for Ray to refuse.
func (j JobBuilder) withAttemptEnv(runtimeEnv map[string]any) map[string]any {
	if runtimeEnv == nil {
		runtimeEnv = map[string]any{}
	}
	if runtimeEnv["env_vars"] == nil {
		runtimeEnv["env_vars"] = map[string]any{}
	}
	variables, isMap := runtimeEnv["env_vars"].(map[string]any)
	if !isMap {
		return runtimeEnv
	}

	for _, variable := range j.attemptEnv() {
		if _, isSet := variables[variable.Name]; !isSet {
			variables[variable.Name] = variable.Value
		}
	}
	return runtimeEnv
}
