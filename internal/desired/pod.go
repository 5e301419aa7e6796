package desired

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// Slot is what tells one pod of a group from the others.
type Slot struct {
	// Suffix ends the pod's name. The operator chooses it, so that it knows the name before the pod exists.
	Suffix       string
	ReplicaIndex int
	// ReplicaName and HostIndex are for multi-host groups only.
	ReplicaName string
	HostIndex   int
}

// Pod builds the head, or one worker of a group.
func (b Builder) Pod(group rayspec.Group, slot Slot) *corev1.Pod {
	pod := b.soloPod(group, slot)
	b.joinGang(pod, group)
	return pod
}

// soloPod is a pod without what a gang scheduler needs, which depends on the size of such pods.
func (b Builder) soloPod(group rayspec.Group, slot Slot) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: b.podMeta(group, slot), Spec: *group.Template.Spec.DeepCopy()}
	ray := &pod.Spec.Containers[0]
	hasOwnWait := containerIndex(pod.Spec.InitContainers, WaitContainerName) >= 0
	waitsInInit := b.Config.InjectInitContainer && !rayspec.InMesh(&b.Cluster.Spec)
	if !group.IsHead() && waitsInInit && !hasOwnWait {
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, b.waitContainer(group))
	}
	for i := range pod.Spec.InitContainers {
		forceEnv(&pod.Spec.InitContainers[i], b.headNameEnv()...)
	}

	b.setHostname(pod, group)
	node := b.nodeAddress(pod, group)
	rayStart := b.rayStart(group, node)
	b.setCommand(ray, group, node, rayStart)
	b.addRayEnv(ray, group, rayStart)
	b.addStorage(pod, group)
	b.addDrain(pod, group)
	addMetricsPort(&pod.Spec, group)
	resolveClusterNames(&pod.Spec)
	addSharedMemory(pod, group)
	if b.Config.InjectProbes {
		b.addProbes(ray, group)
	}
	if rayspec.Autoscaling(&b.Cluster.Spec) {
		b.addAutoscaler(pod, group)
	}
	b.addAuth(pod, group)
	b.addTLS(pod, group)
	b.addConfiguredSidecars(pod, group)
	b.addCollector(pod, group)
	return pod
}

// addConfiguredSidecars adds the containers that the operator's settings give to every head or worker.
func (b Builder) addConfiguredSidecars(pod *corev1.Pod, group rayspec.Group) {

	sidecars := b.Config.WorkerSidecarContainers
	if group.IsHead() {
		sidecars = b.Config.HeadSidecarContainers
	}
	for i := range sidecars {
		pod.Spec.Containers = append(pod.Spec.Containers, *sidecars[i].DeepCopy())
	}
}

func (b Builder) podMeta(group rayspec.Group, slot Slot) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Namespace:       b.Cluster.Namespace,
		Labels:          b.podLabels(group, slot),
		Annotations:     overlay(b.Config.DefaultPodAnnotations, group.Template.Annotations, b.Stamp(group)),
		Finalizers:      slices.Clone(group.Template.Finalizers),
		OwnerReferences: b.owner(),
	}
	meta.Annotations[rayv1.AnnotationPosture] = b.Posture.String()
	delete(meta.Annotations, rayv1.AnnotationCertificate) // a template copied from a pod may have it
	if rayspec.OverwritesCommand(b.Cluster.Annotations) {
		meta.Annotations[rayv1.AnnotationOverwriteCommand] = "true"
	}
	if group.IsHead() {
		meta.Name, meta.GenerateName = b.headPodName(slot.Suffix)
		meta.Annotations[rayv1.AnnotationFaultTolerance] = strconv.FormatBool(rayspec.FaultTolerant(b.Cluster))
	} else {
		meta.GenerateName = b.workerPodPrefix(group)
		meta.Name = meta.GenerateName + slot.Suffix
	}
	return meta
}

func (b Builder) podLabels(group rayspec.Group, slot Slot) map[string]string {
	overridable := map[string]string{
		rayv1.LabelAppName:    rayv1.AppName,
		rayv1.LabelCreatedBy:  rayv1.CreatedBy,
		rayv1.LabelIsRayNode:  "yes",
		rayv1.LabelIdentifier: identifier(b.Cluster.Name, group.NodeType()),
	}
	fixed := b.selector(group.NodeType())
	labels := overlay(b.Config.DefaultPodLabels, overridable, group.Template.Labels, group.Labels, fixed)
	labels[rayv1.LabelGroup] = group.Name
	if b.servesRayService() {
		labels[rayv1.LabelServe] = strconv.FormatBool(b.takesRequests(group))
	}
	if !group.IsHead() && b.Config.Gates.Enabled(config.GateMultiHostIndexing) {
		labels[rayv1.LabelReplicaIndex] = strconv.Itoa(slot.ReplicaIndex)
		if slot.ReplicaName != "" {
			labels[rayv1.LabelReplicaName] = slot.ReplicaName
			labels[rayv1.LabelHostIndex] = strconv.Itoa(slot.HostIndex)
		}
	}
	return labels
}

// selector matches the cluster's pods of one node type, by labels that no template can override.
func (b Builder) selector(nodeType string) map[string]string {
	return map[string]string{rayv1.LabelCluster: b.Cluster.Name, rayv1.LabelNodeType: nodeType}
}

// groupSelector matches the pods of one group.
func (b Builder) groupSelector(group rayspec.Group) map[string]string {
	selector := b.selector(group.NodeType())
	if !group.IsHead() {
		selector[rayv1.LabelGroup] = group.Name
	}
	return selector
}

func (b Builder) servesRayService() bool {
	return b.Cluster.Labels[rayv1.LabelOriginKind] == rayv1.KindRayService
}

// takesRequests reports whether a group's pods start out in a RayService's serve Service.
func (b Builder) takesRequests(group rayspec.Group) bool {
	proxyLocation := b.Cluster.Annotations[rayv1.AnnotationProxyLocation]
	return b.servesRayService() && !group.IsHead() && rayspec.ProxiesOnWorkers(proxyLocation)
}

// containerIndex is -1 if no container has the name.
func containerIndex(containers []corev1.Container, name string) int {
	return slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name })
}

// rayClients are the containers of a pod that speak to the GCS, and so need its credentials.
func (b Builder) rayClients(pod *corev1.Pod, group rayspec.Group) []*corev1.Container {
	clients := []*corev1.Container{&pod.Spec.Containers[0]}
	for i := range pod.Spec.InitContainers {
		if pod.Spec.InitContainers[i].Name == WaitContainerName {
			clients = append(clients, &pod.Spec.InitContainers[i])
		}
	}
	if autoscaler := b.autoscalerOf(pod, group); autoscaler != nil {
		clients = append(clients, autoscaler)
	}
	return clients
}
