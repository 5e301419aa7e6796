package desired

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// CollectorContainerName is that of the history collector, the operator's or a hand-written one.
const CollectorContainerName = "ray-history-collector"

const (
	collectorPort  = "8084"
	exportedEvents = "TASK_DEFINITION_EVENT,TASK_LIFECYCLE_EVENT,ACTOR_TASK_DEFINITION_EVENT,TASK_PROFILE_EVENT,DRIVER_JOB_DEFINITION_EVENT," +
		"DRIVER_JOB_LIFECYCLE_EVENT,ACTOR_DEFINITION_EVENT,ACTOR_LIFECYCLE_EVENT,NODE_DEFINITION_EVENT,NODE_LIFECYCLE_EVENT"
)

// CollectorEnv names the variables that only the operator may set on the collector.
var CollectorEnv = []string{"POD_IP", "FQ_RAY_IP", "RAY_CLUSTER_NAME", "RAY_CLUSTER_NAMESPACE", "RAY_ROLE", "OWNER_KIND", "OWNER_NAME", "EVENTS_PORT"}

// addCollector adds the collector if the spec asks for one, and has Ray export to whichever the pod has.
func (b Builder) addCollector(pod *corev1.Pod, group rayspec.Group) {
	if history := b.Cluster.Spec.HistoryServerOptions; history != nil && history.CollectorOptions != nil {
		pod.Spec.Containers = append(pod.Spec.Containers, b.collector(history.CollectorOptions.DeepCopy(), group))
	}
	at := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == CollectorContainerName })
	if at < 1 {
		return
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
	role := "Worker"
	if group.IsHead() {
		role = "Head"
	}
	container := corev1.Container{
		Name: CollectorContainerName, Image: ptr.Deref(options.Image, ""), ImagePullPolicy: ptr.Deref(options.ImagePullPolicy, corev1.PullIfNotPresent),
		Resources: ptr.Deref(options.Resources, corev1.ResourceRequirements{
			Requests: fixedResources("50m", "64Mi").Requests, Limits: fixedResources("200m", "256Mi").Limits,
		}),
		SecurityContext: restrictionsOf(group.RayContainer().SecurityContext),
		Env: slices.Concat([]corev1.EnvVar{fieldEnv("POD_IP", "status.podIP")}, clusterEnv(),
			[]corev1.EnvVar{env("RAY_ROLE", role), env("EVENTS_PORT", collectorPort), env("FQ_RAY_IP", b.headFQDN())}),
	}
	if kind, name := b.Cluster.Labels[rayv1.LabelOriginKind], b.Cluster.Labels[rayv1.LabelOriginName]; kind != "" && name != "" {
		container.Env = append(container.Env, env("OWNER_KIND", kind), env("OWNER_NAME", name))
	}
	container.Env = append(container.Env, options.Env...)
	if group.IsHead() {
		defaultEnv(&container, env("RAY_DASHBOARD_ADDRESS", fmt.Sprintf("http://localhost:%d", group.Port(rayspec.DashboardPort))))
	}
	return container
}
