//go:build browser

package browser

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/owner"
	"github.com/heliostat/heliostat/test/fixture"
)

func (c *console) openJobForm() *Tab {
	tab := c.open("#/rayjobs")
	openFormIn(tab)
	return tab
}

func openFormIn(tab *Tab) {
	tab.Shows("Namespace", "main")
	tab.Lacks("Loading…", "main")
	tab.Press("Submit a job", "main")
	tab.Lacks("Loading…", "dialog")
}

// submitAs submits the form under a name, and gives the job that it has made.
func (c *console) submitAs(tab *Tab, name string) *rayv1.RayJob {
	c.T.Helper()
	tab.Fill("#job-name", name)
	tab.Press("Submit", "dialog")
	tab.Shows(name, "h1")

	job := &rayv1.RayJob{}
	require.NoError(c.T, c.Get(name, job))
	return job
}

func TestTheFormNamesTheFieldThatIsWrong(t *testing.T) {
	c := newConsole(t)
	c.put(fixture.Job(rayv1.HTTPMode, "true"))
	tab := c.openJobForm()
	tab.Fill("#job-entrypoint", "python train.py")

	for _, mistake := range []struct{ input, bad, good, refusal string }{
		{"#job-memory", "4", "4Gi", "“Memory each” is less than 1Mi, because it counts bytes: give it a unit"},
		{"#job-head-memory", "4GB", "4Gi", "“Head's memory” is not a valid quantity: write it as in 4Gi"},
		{"#job-cpus", "4Gi", "0.5", "“CPUs each” is not a number of CPUs"},
		{"#job-image", "my image", fixture.Image, "“Image” is not an image's name"},
		{"#job-entrypoint", " ", "python train.py", "“Command” is empty"},
		{"#job-name", "j", "mine", "“Name” is that of another job"},
		{"#job-env", "pip: [requests", "pip: [requests]", "“Runtime environment” is not valid YAML near line 1"},
	} {
		tab.Fill(mistake.input, mistake.bad)
		tab.Press("Submit", "dialog")
		tab.Shows(mistake.refusal, "dialog .error")
		assert.Less(t, len(tab.Text("dialog .error")), 120)
		tab.Holds(mistake.input+"[aria-invalid=true]:focus", mistake.bad)
		tab.Screenshot("form-refusal")
		tab.Fill(mistake.input, mistake.good)
	}

	assert.Equal(t, "pip: [requests]", c.submitAs(tab, "mine").Spec.RuntimeEnvYAML)
}

func TestTheFormMarksClustersThatAreNotReady(t *testing.T) {
	c := newConsole(t)
	c.put(fixture.Cluster(fixture.Named("up"), isReady))
	c.put(fixture.Cluster(fixture.Named("off"), fixture.Suspend(true), withReadyCondition(metav1.ConditionFalse, "Suspended")))
	c.put(fixture.Cluster(fixture.Named("stuck"), withReadyCondition(metav1.ConditionFalse, "Unschedulable")))

	tab := c.openJobForm()
	tab.Lists("#job-cluster option:not(:first-child)", "up", "off (suspended)", "stuck (Unschedulable)")
	tab.Choose("job-cluster", "off (suspended)")
	tab.Shows("The job will wait until it is resumed", "dialog")
	tab.Screenshot("form-suspended-cluster")

	tab.Fill("#job-entrypoint", "true")
	assert.Equal(t, "off", c.submitAs(tab, "waits").Spec.ClusterSelector[rayv1.LabelCluster])
}

func TestAClosedFormKeepsWhatItsUserTyped(t *testing.T) {
	c := newConsole(t)
	tab := c.openJobForm()
	tab.Fill("#job-entrypoint", "python train.py")
	tab.Fill("#job-memory", "4GB")
	tab.Press("Submit", "dialog")
	tab.Shows("4Gi", "dialog .error")
	tab.Press("Cancel", "dialog")

	openFormIn(tab)
	tab.Holds("#job-entrypoint", "python train.py")
	tab.Holds("#job-memory", "4GB")
	tab.Screenshot("form-draft")
	tab.Press("Start over", "dialog")
	tab.Holds("#job-memory", "4Gi")

	tab.Fill("#job-entrypoint", "true")
	c.submitAs(tab, "made")
	tab.Press("Jobs", "nav")
	openFormIn(tab)
	tab.Holds("#job-entrypoint", "")

	tab.Fill("#job-entrypoint", "python private.py")
	tab.Press("Cancel", "dialog")
	tab.Press("Sign out", "header")
	tab.SignIn(c.user("bob"))
	tab.Press("Jobs", "nav")
	openFormIn(tab)
	tab.Holds("#job-entrypoint", "")
}

func TestRunningAJobAgainLosesNoField(t *testing.T) {
	c := newConsole(t)
	old := fixture.Job(rayv1.K8sJobMode, "python train.py \\\n  --epochs 3", fixture.TLS, func(cluster *rayv1.RayCluster) {
		cluster.Spec.WorkerGroupSpecs = append(cluster.Spec.WorkerGroupSpecs, fixture.Group("spare", 2))
		fixture.HeadContainer(cluster).Resources.Limits["amd.com/gpu"] = resource.MustParse("1")
		fixture.WorkerContainer(cluster).Env = []corev1.EnvVar{{Name: "SEED", Value: "7"}}
	})
	old.Labels = map[string]string{"team": "ml"}
	old.Spec.RuntimeEnvYAML = "pip: [torch]\n"
	old.Spec.BackoffLimit = new(int32(2))
	old.Status = rayv1.RayJobStatus{JobDeploymentStatus: rayv1.JobFailed, Reason: rayv1.ReasonAppFailed}
	owner.Set(old, "bob")
	c.put(old)
	require.NoError(t, c.Get("j", old))

	tab := c.open(c.page("rayjobs", "j"))
	tab.Press("Run again", "main")
	tab.Holds("#job-entrypoint", old.Spec.Entrypoint)
	tab.Holds("#job-env", old.Spec.RuntimeEnvYAML)
	tab.Holds("#job-memory", "2Gi")
	for _, kept := range []string{"labels", "backoffLimit", "submissionMode", "tlsOptions", "spare"} {
		tab.Shows(kept, "#job-defaults")
	}
	tab.Fill("#job-memory", "8Gi")
	tab.Screenshot("form-run-again")
	again := c.submitAs(tab, "again")

	want := old.Spec.DeepCopy()
	want.RayClusterSpec.WorkerGroupSpecs[0].Template.Spec.Containers[0].Resources.Limits["memory"] = resource.MustParse("8Gi")
	assert.Equal(t, *want, again.Spec)
	assert.Equal(t, old.Labels, again.Labels)
	assert.Equal(t, "system:serviceaccount:"+c.Namespace+":alice", owner.Of(again))
}

func TestAJobThatRunsAgainSaysThatItsClusterIsGone(t *testing.T) {
	c := newConsole(t)
	old := fixture.Job(rayv1.HTTPMode, "true")
	old.Spec.RayClusterSpec = nil
	old.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: "shared"}
	old.Status = rayv1.RayJobStatus{JobDeploymentStatus: rayv1.JobFailed, Reason: rayv1.ReasonAppFailed}
	c.put(old)

	tab := c.open(c.page("rayjobs", "j"))
	tab.Press("Run again", "main")
	tab.Holds("#job-cluster", "shared")
	tab.Shows("There is no such cluster here", "dialog")
	tab.Choose("job-cluster", "A new one")

	again := c.submitAs(tab, "again")
	assert.Empty(t, again.Spec.ClusterSelector)
	assert.NotNil(t, again.Spec.RayClusterSpec)
	assert.True(t, again.Spec.ShutdownAfterJobFinishes)
}
