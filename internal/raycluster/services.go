package raycluster

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// syncHeadService comes before the other children, because the head's DNS name depends on the result.
func (p *pass) syncHeadService(ctx context.Context) {
	wanted := p.build.HeadService()
	if p.holdsHeadService() {
		if p.observeHeadService(ctx, wanted.Name); p.headService != nil {
			p.keep(wanted)
			return
		}
		wanted = p.build.HeadNamingService()
	}
	p.headService, _ = p.applyChild(ctx, child{Object: wanted, essential: true, standsIn: func(namesake client.Object) bool {
		labels := namesake.GetLabels()
		return ownerless(namesake) && labels[rayv1.LabelCluster] == p.cluster.Name && labels[rayv1.LabelNodeType] == rayv1.NodeTypeHead
	}}).(*corev1.Service)
}

func (p *pass) observeHeadService(ctx context.Context, name string) {
	if service := (&corev1.Service{}); p.Client.Get(ctx, p.key(name), service) == nil {
		p.headService = service
	}
}

// holdsHeadService reports whether an edit must wait, because it would take its name from the running head.
func (s *snapshot) holdsHeadService() bool {
	running, _ := s.runningPosture()
	return running.HeadService == s.build.HeadServiceName() && !desired.NamesItsPods(s.build.HeadService())
}

// otherServices are those besides the head Service.
func (s *snapshot) otherServices() []child {
	var children []child
	if name := s.build.Posture.HeadService; name != "" && name != s.build.HeadServiceName() {
		children = append(children, child{Object: s.build.HeadNamingService(), essential: true})
	}
	if service := s.build.WorkerService(); service != nil {
		children = append(children, child{Object: service, essential: true, standsIn: func(namesake client.Object) bool {
			return ownerless(namesake) && (s.build.Posture.Address == "" || desired.NamesItsPods(namesake.(*corev1.Service)))
		}})
	}
	for _, subdomain := range s.otherSubdomains() {
		// If someone else's Service of that name leaves a pod out, the pod falls back on the worker Service.
		children = append(children, child{Object: s.build.SubdomainService(subdomain), standsIn: func(client.Object) bool { return true }})
	}
	if service := s.build.ServeService(); service != nil {
		children = append(children, child{Object: service, standsIn: ownerless})
	}
	return children
}

// otherSubdomains lists the subdomains that templates ask for, and that webhooks have given to pods.
func (s *snapshot) otherSubdomains() []string {
	if s.build.Posture.Address == "" {
		return nil
	}
	subdomains := sets.New[string]()
	for _, group := range rayspec.Workers(&s.cluster.Spec) {
		if !s.verdict.Faults.Under(group.Path) {
			subdomains.Insert(group.Template.Spec.Subdomain)
		}
	}
	for pods := range maps.Values(s.workers) {
		for _, pod := range pods {
			subdomains.Insert(pod.Spec.Subdomain)
		}
	}
	return sets.List(subdomains.Delete("", s.build.WorkerServiceName(), s.build.HeadServiceName(), s.build.Posture.HeadService))
}

// formerServiceInUse reports whether a Service is the head's under an earlier name, which outdated
// pods still have in their commands.
func (s *snapshot) formerServiceInUse(service *corev1.Service) bool {
	return service.Labels[rayv1.LabelNodeType] == rayv1.NodeTypeHead && slices.ContainsFunc(s.pods, s.mismatched)
}
