package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestQuotasAndAdmissionHaveCuresOfTheirOwn(t *testing.T) {
	const refused = "FailedToCreateRayCluster"
	for _, test := range []struct{ kind, reason, message, cure string }{
		{kind: "Complete", reason: "ChangedByAdmission", cure: "mutatingwebhookconfigurations"},
		{kind: "Overridden", reason: "ChangedByAdmission", cure: "mutatingwebhookconfigurations"},
		{kind: "Complete", reason: "DeletedAtOnce", cure: "audit log"},
		{kind: "Complete", reason: "SubmitterHasNoPod", cure: "submitterPodTemplate"},
		{kind: "Complete", reason: refused, message: "exceeded quota: team", cure: "kubectl describe resourcequota"},
		{kind: "Complete", reason: refused, message: "ValidatingAdmissionPolicy 'team' denied", cure: "meets the policy"},
		{kind: "Complete", reason: refused, message: `admission webhook "x" denied the request`, cure: "meets the policy"},
		{kind: "Complete", reason: refused, message: "the request was lost", cure: "show it to an administrator"},
		{kind: "Complete", reason: refused, message: `is forbidden: User "system:serviceaccount:a:b"`, cure: "runs the operator"},
	} {
		job := fixture.Job(rayv1.HTTPMode, "true")
		job.Status.JobDeploymentStatus = rayv1.JobInitializing
		job.Status.Conditions = []metav1.Condition{
			{Type: test.kind, Status: metav1.ConditionTrue, Reason: test.reason, Message: test.message},
		}

		findings := with().examine(t, job).Findings
		require.NotEmpty(t, findings, test)
		last := findings[len(findings)-1]
		assert.Equal(t, test.reason, last.Cause)
		assert.Contains(t, last.Cure, test.cure)
	}
}
