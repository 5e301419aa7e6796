package children

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (f Facts) services() []Child {
	b := f.Builder
	services := []Child{f.headService()}
	if name := b.Posture.HeadService; name != "" && name != b.HeadServiceName() {
		services = append(services, Child{Object: b.HeadNamingService(), Essential: true})
	}
	if rayspec.InMesh(&b.Cluster.Spec) && b.Posture.HeadService != b.HeadNamingServiceName() {
		services = append(services, Child{Object: b.MeshHeadService(), Essential: true})
	}
	if service := b.WorkerService(); service != nil {
		services = append(services, Child{Object: service, Essential: true, StandsIn: f.standsInForWorkers})
	}
	for _, subdomain := range f.otherSubdomains() {
		// If someone else's Service of that name leaves a pod out, the pod falls back on the worker Service.
		services = append(services, Child{Object: b.SubdomainService(subdomain), StandsIn: anyNamesake})
	}
	if service := b.ServeService(); service != nil {
		services = append(services, Child{Object: service, StandsIn: Ownerless})
	}
	return services
}

func (f Facts) headService() Child {
	b := f.Builder
	child := Child{
		Object:    b.HeadService(),
		Upkeep:    HeadService,
		Essential: true,
		StandsIn:  func(namesake client.Object) bool { return StandsInForHead(b.Cluster, namesake) },
	}
	if !HeadServiceEditWaits(b, f.Pods) {
		return child
	}
	if f.HasHeadService {
		child.Upkeep = Kept
	} else {
		child.Object = b.HeadNamingService()
	}
	return child
}

// HeadServiceEditWaits reports whether the spec's head Service would take its DNS name from the running head.
func HeadServiceEditWaits(b desired.Builder, pods []*corev1.Pod) bool {
	headGoesByIt := b.Posture.HeadService == b.HeadServiceName() && len(podstate.Staying(pods)) > 0
	return headGoesByIt && !desired.NamesItsPods(b.HeadService())
}

// StandsInForHead reports whether a user has made a Service to be used as a cluster's head Service.
func StandsInForHead(cluster *rayv1.RayCluster, service client.Object) bool {
	labels := service.GetLabels()
	labelledAsHead := labels[rayv1.LabelCluster] == cluster.Name && labels[rayv1.LabelNodeType] == rayv1.NodeTypeHead
	return labelledAsHead && Ownerless(service)
}

func (f Facts) standsInForWorkers(service client.Object) bool {
	if !Ownerless(service) {
		return false
	}
	podsHaveNames := f.Builder.Posture.Address != ""
	return !podsHaveNames || desired.NamesItsPods(service.(*corev1.Service))
}

// Ownerless reports whether no controller manages an object, as when a user has made it.
func Ownerless(object client.Object) bool { return metav1.GetControllerOfNoCopy(object) == nil }

func anyNamesake(client.Object) bool { return true }

// otherSubdomains lists the subdomains that templates ask for, and that webhooks have given to workers.
func (f Facts) otherSubdomains() []string {
	b := f.Builder
	podsHaveNames := b.Posture.Address != ""
	subdomains := sets.New[string]()
	for _, group := range f.validGroups() {
		if podsHaveNames && !group.IsHead() {
			subdomains.Insert(group.Template.Spec.Subdomain)
		}
		if b.IsMultiHost(group) && group.UsesTPUs() {
			subdomains.Insert(b.TPUSubdomain())
		}
	}
	for _, pod := range f.Pods {
		if podsHaveNames && !podstate.IsHead(pod) {
			subdomains.Insert(pod.Spec.Subdomain)
		}
	}
	subdomains.Delete("", b.WorkerServiceName(), b.HeadServiceName(), b.Posture.HeadService)
	return sets.List(subdomains)
}
