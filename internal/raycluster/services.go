package raycluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func (s *snapshot) services() []child {
	children := []child{{Object: s.build.HeadService(), essential: true, userMayProvide: func(namesake client.Object) bool {
		return namesake.GetLabels()[rayv1.LabelCluster] == s.cluster.Name && namesake.GetLabels()[rayv1.LabelNodeType] == rayv1.NodeTypeHead
	}}}
	if service := s.build.WorkerService(); service != nil {
		children = append(children, child{Object: service, essential: true, userMayProvide: isHeadless})
	}
	if service := s.build.ServeService(); service != nil {
		children = append(children, child{Object: service, userMayProvide: anyNamesake})
	}
	return children
}

func isHeadless(service client.Object) bool {
	return service.(*corev1.Service).Spec.ClusterIP == corev1.ClusterIPNone
}

func anyNamesake(client.Object) bool { return true }

// formerServiceInUse reports whether a Service is the head's under an earlier name, which outdated
// pods still have in their commands.
func (s *snapshot) formerServiceInUse(service *corev1.Service) bool {
	return service.Labels[rayv1.LabelNodeType] == rayv1.NodeTypeHead && slices.ContainsFunc(s.pods, s.mismatched)
}
