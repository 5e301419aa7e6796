package desired

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/version"
)

func (b Builder) addRayEnv(ray *corev1.Container, group rayspec.Group, rayStart string) {
	for i := range b.Config.DefaultContainerEnvs {
		defaultEnv(ray, *b.Config.DefaultContainerEnvs[i].DeepCopy())
	}
	if !group.IsHead() {
		forceEnv(ray, b.headNameEnv()...)
	}
	forceEnv(ray, clusterEnv()...)
	forceEnv(ray,
		fieldEnv("RAY_CLOUD_INSTANCE_ID", "metadata.name"),
		labelEnv("RAY_NODE_TYPE_NAME", rayv1.LabelGroup),
		env(envRayStart, rayStart),
	)
	defaultEnv(ray,
		env("RAY_PORT", b.gcsPort()),
		env("RAY_ADDRESS", b.rayAddress(group)),
		env("RAY_USAGE_STATS_KUBERAY_IN_USE", "1"), // Ray's default autoscaler version depends on it
		env("RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE", "1"),
	)
	if group.IsHead() {
		origin := cmp.Or(b.Cluster.Labels[rayv1.LabelOriginKind], rayv1.KindRayCluster)
		tags := "kuberay_version=heliostat-" + version.Version + ";kuberay_crd=" + origin
		forceEnv(ray, env("RAY_USAGE_STATS_EXTRA_TAGS", tags))
	}
	if b.servesRayService() {
		defaultEnv(ray,
			env("RAY_timeout_ms_task_wait_for_death_info", "0"),
			env("RAY_gcs_server_request_timeout_seconds", "5"),
			env("RAY_SERVE_KV_TIMEOUT_S", "5"),
		)
	}
}

// rayAddress is where ray.init() in a pod of the group finds the GCS.
func (b Builder) rayAddress(group rayspec.Group) string {
	// Ray rewrites 127.0.0.1 to the pod's IP, which a head that goes by name has in no certificate.
	if group.IsHead() && !b.RegistersByName(group) {
		return "127.0.0.1:" + b.gcsPort()
	}
	return b.gcsAddress()
}

func (b Builder) headNameEnv() []corev1.EnvVar {
	return []corev1.EnvVar{env("FQ_RAY_IP", b.headFQDN()), env("RAY_IP", b.HeadServiceName())}
}

func clusterEnv() []corev1.EnvVar {
	return []corev1.EnvVar{
		labelEnv("RAY_CLUSTER_NAME", rayv1.LabelCluster),
		fieldEnv("RAY_CLUSTER_NAMESPACE", "metadata.namespace"),
	}
}

func env(name, value string) corev1.EnvVar { return corev1.EnvVar{Name: name, Value: value} }

func fieldEnv(name, fieldPath string) corev1.EnvVar {
	field := &corev1.ObjectFieldSelector{FieldPath: fieldPath}
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: field}}
}

func secretEnv(name, secret, key string) corev1.EnvVar {
	selector := &corev1.SecretKeySelector{
		LocalObjectReference: corev1.LocalObjectReference{Name: secret},
		Key:                  key,
	}
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: selector}}
}

func labelEnv(name, label string) corev1.EnvVar {
	return fieldEnv(name, "metadata.labels['"+label+"']")
}

// forceEnv sets variables whatever the user wrote. An entry of that name is replaced where it stands,
// since later entries may refer to it as $(NAME).
func forceEnv(container *corev1.Container, variables ...corev1.EnvVar) {
	for _, variable := range variables {
		for i := range container.Env {
			if container.Env[i].Name == variable.Name {
				container.Env[i] = variable
			}
		}
		defaultEnv(container, variable)
	}
}

// defaultEnv sets the variables that the container lacks.
func defaultEnv(container *corev1.Container, variables ...corev1.EnvVar) {
	for _, variable := range variables {
		if !slices.ContainsFunc(container.Env, func(e corev1.EnvVar) bool { return e.Name == variable.Name }) {
			container.Env = append(container.Env, variable)
		}
	}
}
