package rayjob

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
)

// sidecarRestarts is how often a sidecar that restarts may do so before the job gives up on it.
const sidecarRestarts = 2

// sidecar is the status of the submitter's container in the head of the job's own cluster, or nil.
func (s *snapshot) sidecar() *corev1.ContainerStatus {
	if s.head == nil || !s.ownsCluster() {
		return nil
	}
	for i := range s.head.Status.ContainerStatuses {
		status := &s.head.Status.ContainerStatuses[i]
		if status.Name == desired.SubmitterContainerName {
			return status
		}
	}
	return nil
}

// sidecarEnd is how the sidecar ended for good, or nil.
func (s *snapshot) sidecarEnd() *corev1.ContainerStateTerminated {
	sidecar := s.sidecar()
	if sidecar == nil {
		return nil
	}
	if sidecar.RestartCount >= sidecarRestarts {
		return cmp.Or(sidecar.State.Terminated, sidecar.LastTerminationState.Terminated)
	}
	return sidecar.State.Terminated
}

// sidecarHasRun reports whether a sidecar has submitted the job or has ended. A sidecar does not wait for workers.
func (s *snapshot) sidecarHasRun() bool {
	if s.mode() != rayv1.SidecarMode {
		return false
	}
	return s.report.Job != nil || s.sidecarEnd() != nil
}

// sidecarsHeadLost reports whether a head that carried the submitter is gone or dead. Such a head is never replaced.
func (s *snapshot) sidecarsHeadLost() bool {
	if s.mode() != rayv1.SidecarMode {
		return false
	}
	if s.cluster == nil {
		return s.job.Status.RayClusterStatus.Head.Created
	}
	return s.cluster.Status.Head.Lost
}
