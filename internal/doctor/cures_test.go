package doctor

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rights"
)

// allCures has each cure as it reads for each kind of object.
func allCures() []string {
	templates := []string{
		unknownCure, overQuotaCure, refusedByPolicyCure, operatorLacksRightCure, refusedCure,
		resumeAndRerun, headOutOfMemory, driverKilled, keepRaysLogs, killedFromOutside,
	}
	for _, cure := range cures {
		templates = append(templates, cure)
	}
	for _, special := range curesByMessage {
		templates = append(templates, special.cure)
	}
	for _, way := range redisFailures {
		templates = append(templates, way.cure)
	}

	j := job(rayv1.JobFailed, "")
	pooled := waitingJob("WaitingForPool")
	var all []string
	for _, template := range templates {
		all = append(all,
			wording(cluster(), nil).Replace(template),
			wording(j, j).Replace(template),
			wording(pooled, pooled).Replace(template),
			wording(cronJob(allReady), j).Replace(template),
			wording(&rayv1.RayService{ObjectMeta: named("s")}, nil).Replace(template),
		)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func TestEachBrokenReasonHasACureOfItsOwn(t *testing.T) {
	page, err := os.ReadFile("../../docs/reasons.md")
	require.NoError(t, err)
	broken := []string{
		rayv1.ReasonAppFailed, rayv1.ReasonSubmissionFailed, rayv1.ReasonDeadlineExceeded,
		rayv1.ReasonPreRunningDeadlineExceeded, rayv1.ReasonGracePeriodExceeded, rayv1.ReasonStatusCheckTimeout,
	}
	for _, row := range regexp.MustCompile(`(?m)^\|(.*?)\| Broken \|`).FindAllStringSubmatch(string(page), -1) {
		broken = append(broken, regexp.MustCompile(`\w+`).FindAllString(row[1], -1)...)
	}
	require.Greater(t, len(broken), 50)

	for _, reason := range broken {
		assert.NotEqual(t, unknownCure, cureFor(Finding{Cause: causeOf(reason)}), "add a cure for %s to cures.go", reason)
	}
	assert.Equal(t, unknownCure, cureFor(Finding{Cause: "Unforeseen"}))
}

func TestCuresStayWithinTheTeamsRole(t *testing.T) {
	var rules []rbacv1.PolicyRule
	for _, role := range []string{"viewer", "user"} {
		text, err := os.ReadFile("../../charts/ray-team/files/" + role + "-rules.yaml")
		require.NoError(t, err)
		var more []rbacv1.PolicyRule
		require.NoError(t, yaml.Unmarshal(text, &more))
		rules = append(rules, more...)
	}
	for i := range rules {
		rules[i].APIGroups = []string{""} // a command names no group
	}
	verbs := map[string]string{"get": "list", "describe": "get", "edit": "patch", "delete": "delete"}
	command := regexp.MustCompile("`kubectl (\\w+) ([a-z]+?)s?[/` ]")
	beyondTheRole := regexp.MustCompile(`(?i)create (the|a|that) (Secret|ServiceAccount|claim)|a node that fits|taint|audit log|` +
		`watchNamespace|useKubernetesProxy|CLUSTER_DOMAIN|readNodes|` +
		`install (its|Gateway|the)|raise (its|the) ResourceQuota|NetworkPolicies| -A\b`)

	for _, cure := range allCures() {
		assert.NotContains(t, cure, "{")
		for _, named := range command.FindAllStringSubmatch(cure, -1) {
			request := authorizationv1.ResourceAttributes{Verb: verbs[named[1]], Resource: named[2] + "s"}
			assert.True(t, named[1] == "ray" || rights.Allow(rules, request), "%s in %s", named[0], cure)
		}
		for sentence := range strings.SplitSeq(cure, ". ") {
			if beyondTheRole.MatchString(sentence) {
				assert.Regexp(t, `[Aa]sk (an administrator|whoever)`, sentence)
			}
		}
	}
}

func TestCureSaysHowTheChangeTakesEffect(t *testing.T) {
	broken := cluster(fails("Ready", "ErrImagePull", ""))
	own := job(rayv1.JobInitializing, "Starting")
	shared := job(rayv1.JobInitializing, "Starting")
	shared.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: "c"}
	ofService := broken.DeepCopy()
	ofService.OwnerReferences = []metav1.OwnerReference{
		{APIVersion: "ray.io/v1", Kind: "RayService", Name: "s", Controller: new(true)},
	}

	assert.Contains(t, with().examine(t, broken).Findings[0].Cure, "kubectl edit raycluster/c")
	assert.Contains(t, with(broken).examine(t, shared).Findings[0].Cure, "kubectl edit raycluster/c")
	assert.Contains(t, with(broken).examine(t, own).Findings[0].Cure, "submit it again")
	assert.Contains(t, with().examine(t, ofService).Findings[0].Cure, "kubectl edit rayservice/s")
}

func TestJobWhoseClusterIsSuspendedIsToldToResumeIt(t *testing.T) {
	suspended := cluster(fails("Ready", "Suspended", ""))
	timedOut := job(rayv1.JobFailed, "")
	timedOut.Status.Reason = rayv1.ReasonStatusCheckTimeout
	timedOut.Status.RayClusterStatus = suspended.Status

	for _, j := range []*rayv1.RayJob{job(rayv1.JobRunning, "RayUnreachable"), job(rayv1.JobInitializing, "Suspended"), timedOut} {
		findings := with(suspended).examine(t, j).Findings
		require.Len(t, findings, 1)
		assert.Equal(t, ClusterSuspended, findings[0].Cause)
		assert.Contains(t, findings[0].Cure, "kubectl ray resume c")
	}
	assert.Equal(t, "HeadNotReady", with(cluster(starting)).examine(t, job(rayv1.JobRunning, "RayUnreachable")).Findings[0].Cause)
}

func TestJobThatLostItsClusterIsNotToldToCorrectItself(t *testing.T) {
	failed := job(rayv1.JobFailed, "")
	failed.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: "c"}
	failed.Status.JobStatus = "RUNNING"
	failed.Status.Reason = rayv1.ReasonAppFailed
	cure := func() string { return with().examine(t, failed).Findings[0].Cure }

	failed.Status.Message = "Ray's record of the job is lost with its cluster"
	assert.Contains(t, cure(), "kubectl ray job rerun j")
	failed.Status.Message += ". The head had failed: pod h: Ray ended with exit code 137 (OOMKilled)"
	assert.Contains(t, cure(), "Raise the head's memory limit")
	failed.Status.Disruption = &rayv1.JobDisruption{Reason: "ClusterDeleted"}
	assert.Contains(t, cure(), "kubectl ray create cluster c")
	assert.NotContains(t, cure(), "disruptionLimit", "a shared cluster can have none")
}
