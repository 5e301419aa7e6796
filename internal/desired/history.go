package desired

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	collectorPort  = "8084"
	exportedEvents = "TASK_DEFINITION_EVENT,TASK_LIFECYCLE_EVENT,ACTOR_TASK_DEFINITION_EVENT,TASK_PROFILE_EVENT," +
		"DRIVER_JOB_DEFINITION_EVENT,DRIVER_JOB_LIFECYCLE_EVENT,ACTOR_DEFINITION_EVENT,ACTOR_LIFECYCLE_EVENT," +
		"NODE_DEFINITION_EVENT,NODE_LIFECYCLE_EVENT"
)

// CollectorEnv names the variables that only the operator may set on the collector.
var CollectorEnv = []string{
	"POD_IP", "FQ_RAY_IP", "RAY_CLUSTER_NAME", "RAY_CLUSTER_NAMESPACE",
	"RAY_ROLE", "OWNER_KIND", "OWNER_NAME", "EVENTS_PORT",
}

// addCollector adds the collector if the spec asks for one, and has Ray export to whichever the pod has.
func (b Builder) addCollector(pod *corev1.Pod, group rayspec.Group) {
	if history := b.Cluster.Spec.HistoryServerOptions; history != nil && history.CollectorOptions != nil {
		pod.Spec.Containers = append(pod.Spec.Containers, b.collector(history.CollectorOptions.DeepCopy(), group))
	}
	at := containerIndex(pod.Spec.Containers, CollectorContainerName)
	if at < 1 {
		return // the first container is Ray's, whatever its name
	}

	shareRayLogs(pod, &pod.Spec.Containers[at])
	b.authenticate(pod, &pod.Spec.Containers[at])
	defaultEnv(&pod.Spec.Containers[0],
		env("RAY_enable_ray_event", "true"),
		env("RAY_enable_core_worker_ray_event_to_aggregator", "true"),
		env("RAY_DASHBOARD_AGGREGATOR_AGENT_EVENTS_EXPORT_ADDR", "http://localhost:"+collectorPort+"/v1/events"),
		env("RAY_DASHBOARD_AGGREGATOR_AGENT_EXPOSABLE_EVENT_TYPES", exportedEvents),
		env("RAY_DASHBOARD_AGGREGATOR_AGENT_PUBLISHER_HTTP_ENDPOINT_EXPOSABLE_EVENT_TYPES", exportedEvents),
	)
}

func (b Builder) collector(options *rayv1.CollectorOptions, group rayspec.Group) corev1.Container {
	container := corev1.Container{
		Name:            CollectorContainerName,
		Image:           ptr.Deref(options.Image, ""),
		ImagePullPolicy: ptr.Deref(options.ImagePullPolicy, corev1.PullIfNotPresent),
		Resources:       ptr.Deref(options.Resources, collectorResources()),
		SecurityContext: restrictionsOf(group.RayContainer().SecurityContext),
		Env:             append(b.collectorEnv(group), options.Env...),
	}
	if group.IsHead() {
		dashboard := fmt.Sprintf("http://localhost:%d", group.Port(rayspec.DashboardPort))
		defaultEnv(&container, env("RAY_DASHBOARD_ADDRESS", dashboard))
	}
	return container
}

func (b Builder) collectorEnv(group rayspec.Group) []corev1.EnvVar {
	role := "Worker"
	if group.IsHead() {
		role = "Head"
	}
	variables := []corev1.EnvVar{fieldEnv("POD_IP", "status.podIP")}
	variables = append(variables, clusterEnv()...)
	variables = append(variables,
		env("RAY_ROLE", role),
		env("EVENTS_PORT", collectorPort),
		env("FQ_RAY_IP", b.headFQDN()),
	)

	ownerKind := b.Cluster.Labels[rayv1.LabelOriginKind]
	ownerName := b.Cluster.Labels[rayv1.LabelOriginName]
	// A pool's cluster changes its owner, and its pods must all agree.
	if ownerKind != "" && ownerName != "" && !FromPool(b.Cluster) {
		variables = append(variables, env("OWNER_KIND", ownerKind), env("OWNER_NAME", ownerName))
	}
	return variables
}
