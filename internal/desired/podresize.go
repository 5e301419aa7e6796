package desired

import rbacv1 "k8s.io/api/rbac/v1"

// AnnotationPodResize on a RayCluster has Ray's autoscaler, from 2.56, resize workers in place. Ray reads its value.
const AnnotationPodResize = "ray.io/ippr"

// ResizesPods reports whether the cluster asks its autoscaler to resize pods.
func (b Builder) ResizesPods() bool { return b.Cluster.Annotations[AnnotationPodResize] != "" }

// ResizingAutoscalerRole is AutoscalerRole with the rights to resize a pod, and to record that in its annotations.
func (b Builder) ResizingAutoscalerRole() *rbacv1.Role {
	role := b.AutoscalerRole()
	role.Rules = append(role.Rules, rbacv1.PolicyRule{
		APIGroups: []string{""},
		Resources: []string{"pods", "pods/resize"},
		Verbs:     []string{"patch"},
	})
	return role
}
