package rayservice

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// A new cluster has a mark until it is first sent requests. A cluster that is retired with the mark has no request
// to finish. One without it may have, whoever made it.

const annotationUnused = "heliostat.ray.io/serve-unused"

func markUnused(cluster *rayv1.RayCluster) {
	metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, annotationUnused, "true")
}

func unused(cluster *rayv1.RayCluster) bool { return cluster.Annotations[annotationUnused] != "" }

// stepOnceUnmarked puts off a step that would send the pending cluster its first requests, until that cluster is
// stored without its mark. Otherwise a refused or interrupted write could leave the mark on a cluster that serves.
func (p *planner) stepOnceUnmarked() {
	before := p.status.DeepCopy()
	eventsBefore := p.events
	p.step()

	if p.pending != nil && unused(p.pending.RayCluster) && p.getsRequests(p.pending) {
		p.status = before
		p.events = eventsBefore
		p.pendingAboutToServe = true
	}
}

// getsRequests goes by the planned status.
func (p *planner) getsRequests(m *member) bool {
	if m.Name == p.activeStatus().RayClusterName {
		return true
	}
	return m.Name == p.pendingStatus().RayClusterName && ptr.Deref(p.pendingStatus().TrafficRoutedPercent, 0) > 0
}

// storeUseOn takes the mark from a copy of a member that gets requests, or is about to.
func (p *planner) storeUseOn(m *member, edited *rayv1.RayCluster) {
	if m == p.active || p.pendingAboutToServe || p.getsRequests(m) {
		delete(edited.Annotations, annotationUnused)
	}
}
