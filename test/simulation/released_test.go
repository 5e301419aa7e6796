package simulation

import (
	"crypto/x509"
	"encoding/pem"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/released"
)

const day = 24 * time.Hour

// sequel is what today's operator should do with a recording. The zero value is for one in which all had settled.
type sequel struct {
	// pause is how long no operator runs, beyond a few seconds.
	pause time.Duration
	// mayGo says which of the recorded objects may be deleted.
	mayGo func(*replay, *object) bool
	// created is how many objects of each of countedKinds are made.
	created map[string]int
	// resizesServe allows the recorded heads to be sent a Serve config.
	resizesServe bool
	// end checks that what was under way is finished. It may play the user's part in that.
	end func(*replay)
}

// countedKinds are those of which a new object means a restart, a reissue, an upgrade or a second run.
var countedKinds = []string{"Pod", "Secret", "Certificate", "Job", rayv1.KindRayCluster, rayv1.KindRayJob}

// sequels has an entry for each recording that needs one, by its name.
var sequels = map[string]sequel{
	// These certificates last a year and 90 days, and are renewed half-way.
	"example-demo":         {pause: 180 * day},
	"example-cert-manager": {pause: 44 * day},

	"example-cron-job": {pause: day, created: map[string]int{rayv1.KindRayJob: 1, "Job": 1}, end: missedRunCompletes},
	"example-idle":     {end: idleClusterIsSuspended},
	"example-job":      {mayGo: partOfJobsCluster, end: jobCompletes},
	"http-job":         {end: jobCompletes},
	"rolling-update":   {mayGo: workerOfOldImage, created: map[string]int{"Pod": 2}, end: rollFinishes},
	"rotated-ca":       {end: formerCAIsRetired},

	"upgrade-pending":     {mayGo: partOfOldCluster, end: upgradeFinishes},
	"upgrade-switched":    {mayGo: partOfOldCluster, end: upgradeFinishes},
	"upgrade-incremental": {mayGo: partOfOldCluster, resizesServe: true, end: upgradeFinishes},
}

// TestReleasedState starts today's operator on what each release left behind. See test/released/README.md.
func TestReleasedState(t *testing.T) {
	paths, err := filepath.Glob("../released/testdata/*/*.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	serveRecordedKinds(t)

	for _, path := range paths {
		release := filepath.Base(filepath.Dir(path))
		name := strings.TrimSuffix(filepath.Base(path), ".jsonl")
		t.Run(release+"/"+name, func(t *testing.T) {
			t.Parallel()
			recording, err := released.Load(path)
			require.NoError(t, err)
			synctest.Test(t, func(t *testing.T) { playSequel(t, recording, sequels[name]) })
		})
	}
}

func playSequel(t *testing.T, recording *released.Recording, want sequel) {
	time.Sleep(time.Until(recording.StoppedAt.Add(want.pause)))
	r := restore(t, recording)
	time.Sleep(5 * time.Second)
	stop := r.start()
	defer stop()

	time.Sleep(6 * time.Minute) // longer than the interval at which a cluster is checked again
	changes, _ := r.store.since(anyKind, len(recording.Objects))
	r.assertNothingIsLost(changes, want)
	r.assertNothingIsMadeAgain(changes, want)
	r.assertNothingIsReissued(changes)
	r.assertNoNewAlarm(changes)
	r.assertNothingIsSentAgain(want)
	r.assertAllIsWorking()

	if want.end != nil {
		want.end(r)
	}
	r.assertOperatorIsInCharge()
}

func (r *replay) assertNothingIsLost(changes []change, want sequel) {
	for _, c := range changes {
		deleted := c.gone || c.after.GetDeletionTimestamp() != nil
		recorded := r.recorded(c.after)
		if !deleted || recorded == nil {
			continue
		}
		allowed := want.mayGo != nil && want.mayGo(r, recorded)
		assert.True(r.T, allowed, "%s %s was deleted", recorded.GetKind(), recorded.GetName())
	}
}

func (r *replay) assertNothingIsMadeAgain(changes []change, want sequel) {
	created := map[string][]string{}
	for _, c := range changes {
		if c.before == nil {
			created[c.after.GetKind()] = append(created[c.after.GetKind()], c.after.GetName())
		}
	}
	for _, kind := range countedKinds {
		assert.Len(r.T, created[kind], want.created[kind], "new objects of the kind %s", kind)
	}
}

func (r *replay) assertNothingIsReissued(changes []change) {
	content := map[string]string{"Secret": "data", "Certificate": "spec"}
	for _, c := range changes {
		field, watched := content[c.after.GetKind()]
		if !watched || c.before == nil {
			continue
		}
		same := assert.ObjectsAreEqual(c.before.Object[field], c.after.Object[field])
		narrowed := field == "spec" && assert.ObjectsAreEqual(withoutShortNames(c.before), c.after.Object[field])
		assert.True(r.T, same || narrowed, "the %s of %s %s was changed", field, c.after.GetKind(), c.after.GetName())
	}
}

// withoutShortNames is a Certificate's spec, less the names that a user's issuer is no longer asked to sign.
func withoutShortNames(certificate *object) map[string]any {
	spec, _, _ := unstructured.NestedMap(certificate.Object, "spec")
	issuer, _, _ := unstructured.NestedString(spec, "issuerRef", "name")
	names, hasNames := spec["dnsNames"].([]any)
	if !hasNames || strings.HasPrefix(issuer, "ray-ca-issuer-") {
		return spec
	}
	spec["dnsNames"] = slices.DeleteFunc(names, func(name any) bool {
		return name != "localhost" && !strings.Contains(name.(string), ".svc.")
	})
	return spec
}

// assertNoNewAlarm checks that no object gained, even for a moment, a condition that asks for a restart or an edit.
func (r *replay) assertNoNewAlarm(changes []change) {
	alarms := []string{
		rayv1.ConditionPodsOutdated, rayv1.ConditionRestartRequired, rayv1.ConditionSpecInvalid,
		rayv1.ConditionCertificateExpiring, rayv1.ConditionDrifted,
		rayv1.ConditionUpgradeInProgress, rayv1.ConditionRollbackInProgress, rayv1.ConditionUpgradeFailed,
	}
	for _, c := range changes {
		if c.before == nil {
			continue
		}
		before, after := conditionsOf(c.before), conditionsOf(c.after)
		for _, alarm := range alarms {
			if meta.IsStatusConditionTrue(after, alarm) && !meta.IsStatusConditionTrue(before, alarm) {
				message := meta.FindStatusCondition(after, alarm).Message
				r.T.Errorf("%s %s gained the condition %s: %s", c.after.GetKind(), c.after.GetName(), alarm, message)
			}
		}
	}
}

func conditionsOf(o *object) []metav1.Condition {
	type withConditions struct {
		Conditions []metav1.Condition `json:"conditions"`
	}
	return statusOf[withConditions](o).Conditions
}

func (r *replay) assertNothingIsSentAgain(want sequel) {
	for _, call := range r.writesToRay() {
		had := r.recording.Heads[call.pod]
		for _, id := range had.Jobs {
			if strings.HasPrefix(id, "heliostat-") {
				continue // the operator's own jobs keep no record, and rely on Ray to refuse a second of the same id
			}
			assert.NotContains(r.T, call.body, `"`+id+`"`, "the job %s was sent again", id)
		}
		if had.ServeConfig != "" && !want.resizesServe {
			assert.NotContains(r.T, call.path, "/api/serve/", "the head %s was sent a Serve config again", call.pod)
		}
	}
}

func (r *replay) assertAllIsWorking() {
	for _, cluster := range each[rayv1.RayCluster](r.store, rayv1.KindRayCluster) {
		ready := meta.IsStatusConditionTrue(cluster.Status.Conditions, rayv1.ConditionReady)
		assert.True(r.T, ready, "RayCluster %s is not ready: %s", cluster.Name, cluster.Status.Reason)
	}
	for _, service := range each[rayv1.RayService](r.store, rayv1.KindRayService) {
		assert.Equal(r.T, "Serving", service.Status.Reason, service.Status.Message)
	}
}

// assertOperatorIsInCharge keeps an operator that ignores the objects from passing: it must replace a lost head.
func (r *replay) assertOperatorIsInCharge() {
	for _, cluster := range each[rayv1.RayCluster](r.store, rayv1.KindRayCluster) {
		r.Name = cluster.Name
		heads := r.Pods(rayv1.NodeTypeHead)
		if len(heads) == 0 {
			continue // it was suspended when idle
		}
		r.Delete(&heads[0])
		r.AwaitPods(rayv1.NodeTypeHead, 1, heads...)
	}
}

func partOfJobsCluster(r *replay, o *object) bool {
	job := typed[rayv1.RayJob](r.recordedOfKind(rayv1.KindRayJob)[0])
	headService := o.GetKind() == "Service" && o.GetName() == job.Name+"-head-svc"
	return headService || r.belongsTo(o, job.Status.RayClusterName)
}

func jobCompletes(r *replay) {
	before := typed[rayv1.RayJob](r.recordedOfKind(rayv1.KindRayJob)[0])
	require.Equal(r.T, rayv1.JobRunning, before.Status.JobDeploymentStatus)

	outcome, job := r.AwaitEnd(before.Name)
	assert.Equal(r.T, "Complete/SUCCEEDED/", outcome)
	assert.Equal(r.T, before.Status.JobID, job.Status.JobID)
	assert.Equal(r.T, before.Status.RayClusterName, job.Status.RayClusterName)
	assert.NoError(r.T, r.Get(job.Name+"-result", &corev1.ConfigMap{}))
}

func missedRunCompletes(r *replay) {
	jobs := each[rayv1.RayJob](r.store, rayv1.KindRayJob)
	require.Len(r.T, jobs, 1)
	outcome, _ := r.AwaitEnd(jobs[0].Name)
	assert.Equal(r.T, "Complete/SUCCEEDED/", outcome)
}

func idleClusterIsSuspended(r *replay) {
	time.Sleep(20 * time.Minute)
	r.AwaitCondition(rayv1.ConditionSuspended, metav1.ConditionTrue)
}

func workerOfOldImage(r *replay, o *object) bool {
	if o.GetKind() != "Pod" || o.GetLabels()[rayv1.LabelNodeType] != rayv1.NodeTypeWorker {
		return false
	}
	cluster := typed[rayv1.RayCluster](r.recordedOfKind(rayv1.KindRayCluster)[0])
	return typed[corev1.Pod](o).Spec.Containers[0].Image != cluster.Spec.WorkerGroupSpecs[0].Template.Spec.Containers[0].Image
}

func rollFinishes(r *replay) {
	cluster := r.Cluster()
	assert.Nil(r.T, meta.FindStatusCondition(cluster.Status.Conditions, rayv1.ConditionPodsOutdated))
	for _, pod := range r.AwaitPods(rayv1.NodeTypeWorker, 4) {
		assert.Equal(r.T, cluster.Spec.WorkerGroupSpecs[0].Template.Spec.Containers[0].Image, pod.Spec.Containers[0].Image)
	}
}

// formerCAIsRetired restarts the pods that loaded the former CA's certificates, as the user would.
func formerCAIsRetired(r *replay) {
	const leafSecret = "ray-worker-secret-c"
	trusted := certificatesIn(r.T, r.Secret(leafSecret).Data["ca.crt"])
	require.Len(r.T, trusted, 2)

	pods := r.Pods("")
	for _, pod := range pods {
		r.Delete(&pod)
	}
	r.AwaitPods("", len(pods), pods...)
	r.AwaitReady()
	time.Sleep(time.Minute)
	assert.Equal(r.T, trusted[:1], certificatesIn(r.T, r.Secret(leafSecret).Data["ca.crt"]))
}

// certificatesIn gives the subjects of a PEM bundle.
func certificatesIn(t *testing.T, bundle []byte) []string {
	var subjects []string
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		require.NoError(t, err)
		subjects = append(subjects, certificate.Subject.String())
	}
	return subjects
}

// clustersOfUpgrade names the two recorded clusters of a service.
func (r *replay) clustersOfUpgrade() (old, next string) {
	clusters := r.recordedOfKind(rayv1.KindRayCluster)
	require.Len(r.T, clusters, 2)
	first := slices.IndexFunc(clusters, func(o *object) bool {
		return typed[rayv1.RayCluster](o).Spec.HeadGroupSpec.Template.Spec.Containers[0].Env[0].Value == "1"
	})
	return clusters[first].GetName(), clusters[1-first].GetName()
}

func partOfOldCluster(r *replay, o *object) bool {
	old, _ := r.clustersOfUpgrade()
	return r.belongsTo(o, old)
}

func upgradeFinishes(r *replay) {
	_, next := r.clustersOfUpgrade()
	assert.Equal(r.T, next, r.AwaitServing())
	r.AwaitClusters(next)

	service := &corev1.Service{}
	require.NoError(r.T, r.Get("s-head-svc", service))
	assert.Equal(r.T, next, service.Spec.Selector[rayv1.LabelCluster])
	serve := r.world.Head(r.Pods(rayv1.NodeTypeHead)[0].Name).Serve
	assert.EqualValues(r.T, 100, serve.Capacity())
}
