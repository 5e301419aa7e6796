package rayjob

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/reasons"
)

// whySubmitterHasNoPod asks the API server by a dry run, since a Job's status does not say. It is nil if that does
// not tell. Kubernetes retries the real pod, with a back-off of its own.
func (r *reconciler) whySubmitterHasNoPod(ctx context.Context, s *snapshot) *cause.Cause {
	template := s.submitter.Spec.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace = s.submitter.Namespace
	pod.Name = s.submitter.Name + "-trial"

	err := r.Client.Create(ctx, pod, client.DryRunAll)
	if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) {
		return nil
	}
	// A webhook's words can differ at each try, and each new status would bring on another try.
	if strings.Contains(err.Error(), "admission webhook") {
		return nil
	}
	return cause.New(reasons.SubmitterHasNoPod, "The submitter's pod is refused: "+shorten(err.Error()))
}
