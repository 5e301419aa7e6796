package rayservice

import (
	"cmp"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const defaultDeletionDelay = 60

// edit is a change to a cluster, which holds only if nobody else has changed it meanwhile.
type edit struct {
	before, after *rayv1.RayCluster
	notices       []cause
}

// headLabel admits a head to the serve Service, or takes it out.
type headLabel struct {
	pod   *corev1.Pod
	value string
}

func (p *planner) newCluster(name string) *rayv1.RayCluster {
	cluster := p.build.Cluster(name)
	p.wanted.stamp(cluster)
	cluster.Annotations[rayv1.AnnotationProxyLocation] = rayspec.ProxyLocation(p.serveConfig)
	if p.incremental() && p.active != nil {
		for i := range cluster.Spec.WorkerGroupSpecs {
			cluster.Spec.WorkerGroupSpecs[i].Replicas = nil // the autoscaler grows it with its capacity
		}
	}
	return cluster
}

// planUpkeep records on each cluster what must outlive the operator, and passes in-place edits on.
func (p *planner) planUpkeep() {
	for _, m := range p.members() {
		p.planHeadLabel(m)
		if m.DecodeError != "" {
			continue
		}
		e := edit{before: m.RayCluster, after: m.DeepCopy()}
		delete(e.after.Annotations, rayv1.AnnotationRetiredAt)
		if plan := m.blueprint; p.valid() {
			if m.target && (m == p.pending || p.pending == nil) {
				plan = plan.follow(p.wanted, e.after)
			}
			plan.stamp(e.after)
		}
		if !equality.Semantic.DeepEqual(e.before.Spec, e.after.Spec) {
			e.notices = append(e.notices, cause{"UpdatedRayCluster", "Updated RayCluster " + m.Name + " in place"})
		}
		m.recordReport(&e)
		if !equality.Semantic.DeepEqual(e.before, e.after) {
			p.edits = append(p.edits, e)
		}
	}
}

func (m *member) recordReport(e *edit) {
	if !m.report.About(m.ordered) || m.report.Failure != "" {
		return
	}
	for key, value := range map[string]string{rayv1.AnnotationServeReceipt: m.report.Receipt, rayv1.AnnotationProxyLocation: m.report.ProxyLocation} {
		if value != "" {
			metav1.SetMetaDataAnnotation(&e.after.ObjectMeta, key, value)
		}
	}
	// Of a cluster that another operator left behind, only Serve itself knows the config.
	if config := cmp.Or(m.config, m.report.Found); m.report.Rejection == "" && (m.config != "" || !m.target) {
		setPacked(e.after, rayv1.AnnotationServeConfig, config)
	}
	if e.before.Annotations[rayv1.AnnotationServeConfig] != e.after.Annotations[rayv1.AnnotationServeConfig] && m.config != "" {
		e.notices = append(e.notices, cause{"UpdatedServeApplications", "RayCluster " + m.Name + " has accepted the Serve config"})
	}
}

// planHeadLabel leaves the label as it is until a probe has answered.
func (p *planner) planHeadLabel(m *member) {
	if m.head == nil || p.service.DecodeError != "" {
		return
	}
	admit := m.report.ProxyHealthy
	if !m.readyHead() || p.service.Spec.ExcludeHeadPodFromServeSvc {
		admit = new(false)
	}
	if admit != nil && m.head.Labels[rayv1.LabelServe] != strconv.FormatBool(*admit) {
		p.labels = append(p.labels, headLabel{m.head, strconv.FormatBool(*admit)})
	}
}

func (s *snapshot) retired(cluster *rayv1.RayCluster) bool {
	stored := &s.service.Status
	return cluster.Name != stored.ActiveServiceStatus.RayClusterName && cluster.Name != stored.PendingServiceStatus.RayClusterName && cluster.DeletionTimestamp == nil
}

// hasOpenConnections reports whether clients may still be connected to a replaced cluster. A Gateway moves them by itself.
func (s *snapshot) hasOpenConnections(cluster *rayv1.RayCluster) bool {
	return s.retired(cluster) && !s.incremental() && cluster.Annotations[rayv1.AnnotationRetiredAt] != "" && cluster.Annotations[rayv1.AnnotationServeConfig] != ""
}

// planRetirement deletes the clusters that the stored status no longer names, once their requests have had time to finish.
func (p *planner) planRetirement() {
	delay := time.Duration(max(ptr.Deref(p.service.Spec.RayClusterDeletionDelaySeconds, defaultDeletionDelay), 0)) * time.Second
	for _, cluster := range p.clusters {
		if !p.retired(cluster) {
			continue
		}
		retired, err := time.Parse(time.RFC3339Nano, cluster.Annotations[rayv1.AnnotationRetiredAt])
		switch {
		case err != nil && cluster.DecodeError == "":
			marked := cluster.DeepCopy()
			metav1.SetMetaDataAnnotation(&marked.ObjectMeta, rayv1.AnnotationRetiredAt, p.now.UTC().Format(time.RFC3339Nano))
			p.edits = append(p.edits, edit{before: cluster, after: marked})
		case p.passed(retired.Add(delay)):
			p.discard(cluster)
		}
	}
}
