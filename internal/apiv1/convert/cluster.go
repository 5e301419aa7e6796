package convert

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
)

// ClusterObject makes a RayCluster, or gives the message's first Fault.
func ClusterObject(message *pb.Cluster, inputs Inputs) (*rayv1.RayCluster, error) {
	b := &builder{Inputs: inputs}
	path := field.NewPath("cluster")
	if message == nil {
		b.refuse(path, "is missing: send the cluster")
		return nil, b.fault
	}

	cluster := &rayv1.RayCluster{ObjectMeta: b.metadata(path, message)}
	b.check(path.Child("version"), message.Version, content.IsLabelValue)
	b.enum(path.Child("environment"), message.Environment)
	cluster.Labels[clusterNameLabel] = message.Name
	cluster.Labels[versionLabel] = message.Version
	cluster.Labels[environmentLabel] = message.Environment.String()
	maps.Copy(cluster.Annotations, b.annotations(path.Child("annotations"), message.Annotations))
	cluster.Annotations[createdAnnotation] = b.timestamp()

	cluster.Spec = b.clusterSpec(path.Child("cluster_spec"), message.ClusterSpec, clusterSettings{
		version:   message.Version,
		variables: b.variables(path.Child("envs"), message.Envs),
		serves:    message.Annotations[rayv1.AnnotationEnableServeService] == "true",
	})
	return cluster, b.fault
}

// ClusterMessage describes a RayCluster. One that could not be decoded gets no cluster_spec.
func ClusterMessage(cluster *rayv1.RayCluster, events []corev1.Event) *pb.Cluster {
	message := &pb.Cluster{
		Name:            cluster.Name,
		Namespace:       cluster.Namespace,
		User:            cluster.Labels[userLabel],
		Version:         cluster.Labels[versionLabel],
		Environment:     pb.Cluster_Environment(pb.Cluster_Environment_value[cluster.Labels[environmentLabel]]),
		Annotations:     cluster.Annotations,
		CreatedAt:       timeMessage(&cluster.CreationTimestamp),
		ClusterState:    string(cluster.Status.State),
		ServiceEndpoint: cluster.Status.Endpoints,
	}
	if cluster.DecodeError == "" {
		message.ClusterSpec = clusterSpecMessage(&cluster.Spec)
	}
	for i := range events {
		message.Events = append(message.Events, clusterEventMessage(cluster.Name, &events[i]))
	}
	return message
}
