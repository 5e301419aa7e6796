package rayservice

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/packed"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// clusterEdit is a change to a cluster, which holds only if nobody else has changed the cluster meanwhile.
type clusterEdit struct {
	before *rayv1.RayCluster
	after  *rayv1.RayCluster
	// events are recorded once the cluster is written.
	events []event
}

func (s *snapshot) newCluster(name string) *rayv1.RayCluster {
	cluster := s.build.NewCluster(name)
	s.wanted.storeOn(cluster)
	fitAnnotations(cluster)
	rayspec.MoveDrainsToAnnotations(&cluster.Spec) // Kueue may admit the cluster

	// Only one pod can have a name, and the head of another cluster may have this one.
	headName := cluster.Spec.HeadGroupSpec.Template.Name
	hasSameHeadName := func(other *rayv1.RayCluster) bool { return other.Spec.HeadGroupSpec.Template.Name == headName }
	if slices.ContainsFunc(s.clusters, hasSameHeadName) {
		cluster.Spec.HeadGroupSpec.Template.Name = ""
	}

	// In an incremental upgrade, the autoscaler grows the new cluster with its capacity. The minimum is spelt out,
	// because KAI schedules nothing while replicas is below it.
	if s.incremental() && s.active != nil {
		for _, group := range rayspec.Workers(&cluster.Spec) {
			least, _ := group.Bounds()
			group.Worker.Replicas = new(int32(least))
		}
	}
	return cluster
}

// planClusterEdit passes the spec's in-place edits on to a member, and records on it what must outlive the operator.
func (p *planner) planClusterEdit(m *member) {
	if m.DecodeError != "" {
		return
	}

	edited := m.DeepCopy()
	delete(edited.Annotations, rayv1.AnnotationRetiredAt)
	if p.valid() {
		p.passOnSpec(m, edited)
	}
	m.storeReportOn(edited)
	m.listCodeOn(edited)
	p.storeHoldOn(m, edited)
	p.storeUseOn(m, edited)

	// A pending cluster of KubeRay's or of an earlier release would wait forever for what the active one holds.
	if m == p.pending && p.active != nil && desired.HoldsFixedAddress(m.RayCluster) {
		metav1.SetMetaDataAnnotation(&edited.ObjectMeta, rayv1.AnnotationStableAddress, "true")
	}

	fitAnnotations(edited)
	if equality.Semantic.DeepEqual(m.RayCluster, edited) {
		return
	}
	p.edits = append(p.edits, clusterEdit{
		before: m.RayCluster,
		after:  edited,
		events: m.describeEdit(edited),
	})
}

// passOnSpec updates a copy of a member in place, with its blueprint. Beside a pending cluster, the active one's
// spec stays as it is.
func (s *snapshot) passOnSpec(m *member, edited *rayv1.RayCluster) {
	isNewest := m == s.pending || s.pending == nil
	if !m.followsSpec || !isNewest {
		m.blueprint.storeOn(edited)
		return
	}
	updated := m.blueprint.updateInPlace(edited, s.wanted)
	updated.storeOn(edited)
}

// storeReportOn records Serve's answer to the present order in the annotations of a copy of the member.
func (m *member) storeReportOn(edited *rayv1.RayCluster) {
	if !m.report.About(m.ordered) || m.report.Failure != "" {
		return
	}
	if m.report.Receipt != "" {
		metav1.SetMetaDataAnnotation(&edited.ObjectMeta, rayv1.AnnotationServeReceipt, m.report.Receipt)
	}
	if m.report.ProxyLocation != "" {
		metav1.SetMetaDataAnnotation(&edited.ObjectMeta, rayv1.AnnotationProxyLocation, m.report.ProxyLocation)
	}

	if !m.report.Runs(m.ordered) {
		return
	}
	if m.config != "" {
		setPacked(edited, rayv1.AnnotationServeConfig, m.config)
	} else if !m.followsSpec {
		// Of an outdated cluster that another operator made, only Serve itself knows the config.
		setPacked(edited, rayv1.AnnotationServeConfig, packed.Unpack(m.report.Found))
	}
}

func (m *member) describeEdit(edited *rayv1.RayCluster) []event {
	var described []event
	if !equality.Semantic.DeepEqual(m.Spec, edited.Spec) {
		described = append(described, event{
			reason:  reasons.Done(apply.Update, rayv1.KindRayCluster),
			message: "Updated RayCluster " + m.Name + " in place",
		})
	}

	configChanged := m.Annotations[rayv1.AnnotationServeConfig] != edited.Annotations[rayv1.AnnotationServeConfig]
	if configChanged && m.config != "" {
		described = append(described, event{
			reason:  reasons.UpdatedServeApplications,
			message: "RayCluster " + m.Name + " has accepted the Serve config",
		})
	}
	return described
}
