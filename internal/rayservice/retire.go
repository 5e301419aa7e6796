package rayservice

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

const defaultDeletionDelaySeconds = 60

// retired reports whether the stored status no longer names a cluster, whose deletion has yet to begin.
func (s *snapshot) retired(cluster *rayv1.RayCluster) bool {
	active := s.service.Status.ActiveServiceStatus.RayClusterName
	pending := s.service.Status.PendingServiceStatus.RayClusterName
	return cluster.Name != active && cluster.Name != pending && cluster.DeletionTimestamp == nil
}

func (s *snapshot) deletionDelay() time.Duration {
	seconds := ptr.Deref(s.service.Spec.RayClusterDeletionDelaySeconds, defaultDeletionDelaySeconds)
	return time.Duration(max(seconds, 0)) * time.Second
}

// planRetirement deletes the retired clusters, once their requests have had time to finish.
func (p *planner) planRetirement() {
	for _, cluster := range p.clusters {
		if !p.retired(cluster) {
			continue
		}

		// A cluster that could not be decoded cannot be marked, so without a mark it is deleted at once.
		retiredAt, err := time.Parse(time.RFC3339Nano, cluster.Annotations[rayv1.AnnotationRetiredAt])
		if err != nil && cluster.DecodeError == "" {
			p.markRetired(cluster)
			continue
		}

		// The write of the time was locked, so no lagging cache shows it beside an outdated mark of being unused.
		if unused(cluster) {
			p.deleteChild(cluster)
			continue
		}

		draining := p.alarm.Await(retiredAt.Add(p.deletionDelay()), p.now)
		if !draining {
			p.deleteChild(cluster)
		}
	}
}

// markRetired stores on a cluster when its deletion delay began.
func (p *planner) markRetired(cluster *rayv1.RayCluster) {
	marked := cluster.DeepCopy()
	metav1.SetMetaDataAnnotation(&marked.ObjectMeta, rayv1.AnnotationRetiredAt, p.now.UTC().Format(time.RFC3339Nano))
	p.edits = append(p.edits, clusterEdit{before: cluster, after: marked})
}
