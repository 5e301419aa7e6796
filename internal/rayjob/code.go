package rayjob

import (
	"fmt"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// A job with stored code stays Initializing until the poller has put the code into Ray. No status records that, since
// Ray forgets a package after ten minutes: an operator that has restarted asks Ray again.

const submitAgain = "Submit the job again with `kubectl ray job submit`, which stores"

// curesOfUnusable has the failures that no further attempt can mend.
var curesOfUnusable = map[string]string{
	reasons.StoredCodeMissing: submitAgain + " its code in this namespace",
	reasons.StoredCodeDamaged: "Have an administrator delete that package's Secrets. " + submitAgain + " its code anew",
	reasons.EnvSecretMissing:  submitAgain + " its variables in this namespace",
}

func isUnusable(reason string) bool { return curesOfUnusable[reason] != "" }

// storedCode is the URIs that the operator must hand to Ray. In the other modes it has no say in when the job is sent.
func (s *snapshot) storedCode() string {
	if s.mode() != rayv1.HTTPMode && s.mode() != rayv1.K8sJobMode {
		return ""
	}
	return rayspec.StoredCode(&s.job.Spec)
}

func (s *snapshot) rayLacksCode() bool {
	code := s.storedCode()
	return code != "" && s.report.Code != code
}

// awaitCode holds back a job whose cluster is ready.
func (p *planner) awaitCode() {
	if p.report.Unusable != nil {
		p.failUnusable()
		return
	}
	p.waitFor(reasons.UploadingCode, "the operator is handing the job's code to Ray")
	p.awaitAnswer()
}

// failUnusable does not wait for the Secrets to come back, since the job's cluster would idle meanwhile.
func (p *planner) failUnusable() {
	why := p.report.Unusable
	p.fail(why.Reason, fmt.Sprintf("The job was not submitted: %s. %s", why.Message, curesOfUnusable[why.Reason]))
}
