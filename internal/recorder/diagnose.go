package recorder

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
)

// maxPodsDiagnosed bounds the memory that the doctor takes, which reads every pod whole.
const maxPodsDiagnosed = 1000

func (r *recorder) diagnose(ctx context.Context, namespace string, v *visit) {
	const outOfTime = "The time ran out before the doctor had finished, so the cause is the one that status gave."
	if v.cluster != nil {
		if pods, _ := r.podsIn(ctx, v.cluster); len(pods) > maxPodsDiagnosed {
			v.skipped = "A cluster of more than 1,000 pods is not diagnosed, so the cause is the one that status gave."
			return
		}
	}
	release, err := r.diagnoses.take(ctx, namespace)
	if err != nil {
		v.skipped = outOfTime
		return
	}
	defer release()

	examiner := doctor.Doctor{Client: r.live, Log: doctor.LogsOf(r.core.CoreV1()), Reach: r.reach}
	report := examiner.Examine(ctx, patient(v))
	if ctx.Err() != nil {
		v.skipped = outOfTime
		return
	}
	v.report = &report
}

// patient shows a job that is about to retry as failed, so that the doctor says why its attempt did.
func patient(v *visit) client.Object {
	if v.job == nil {
		return v.cluster.DeepCopy()
	}
	job := v.job.DeepCopy()
	if job.Status.JobDeploymentStatus == rayv1.JobRetrying {
		job.Status.JobDeploymentStatus = rayv1.JobFailed
	}
	return job
}
