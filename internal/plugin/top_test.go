package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/usage"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

// fleet is some clusters in the namespace "ns", and their dashboards.
type fleet struct {
	t          *testing.T
	objects    []client.Object
	dashboards map[string]string
}

func newFleet(t *testing.T) *fleet { return &fleet{t: t, dashboards: map[string]string{}} }

// add makes a cluster. Unless the dashboard is nil, it has a head that started a day ago.
func (f *fleet) add(name, owner string, dashboard http.Handler) *rayv1.RayCluster {
	cluster := fixture.Cluster(fixture.Named(name), fixture.Annotate(rayv1.AnnotationOwner, owner))
	cluster.UID = types.UID(name)
	f.objects = append(f.objects, cluster)
	if dashboard == nil {
		return cluster
	}

	head := fixture.HoldingPod(cluster, name, rayv1.NodeTypeHead)
	head.Status.StartTime = new(metav1.NewTime(time.Now().Add(-24 * time.Hour)))
	f.objects = append(f.objects, head)
	server := httptest.NewServer(fake.RequireToken("secret", dashboard))
	f.t.Cleanup(server.Close)
	f.dashboards[name] = server.URL
	return cluster
}

// top runs the command under one of the team's Roles. Its output has one space between columns.
func (f *fleet) top(role string, args ...string) (out, said string) {
	f.t.Setenv("KUBECONFIG", filepath.Join(f.t.TempDir(), "none"))
	streams, _, stdout, stderr := genericiooptions.NewTestIOStreams()
	flags := genericclioptions.NewConfigFlags(true)
	flags.Namespace = new("ns")
	rules := slices.Concat(chartRules(f.t, "viewer"), chartRules(f.t, role))
	api := withRules(kubernetes(f.t, f.objects...), rules)

	t := &top{app: &app{IOStreams: streams, flags: flags, client: api}}
	t.reach = func(_ context.Context, cluster *rayv1.RayCluster) (ray.Dashboard, error) {
		return ray.Dashboard{URL: f.dashboards[cluster.Name], Token: "secret"}, nil
	}
	command := t.command()
	command.SetArgs(append([]string{"--timeout=1m"}, args...))
	require.NoError(f.t, command.ExecuteContext(f.t.Context()))
	return regexp.MustCompile(" +").ReplaceAllString(stdout.String(), " "), stderr.String()
}

func headWith(driver string, usage ...string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/api/cluster_status", fake.ClusterStatus(usage...))
	for path, answer := range map[string]string{
		"/api/component_activities": `{"driver": ` + driver + `}`,
		"/api/jobs/":                `[]`,
		"/api/v0/actors":            `{"result": true, "data": {"result": {"num_filtered": 0, "result": []}}}`,
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) })
	}
	return mux
}

func busyHead() http.Handler {
	return headWith(`{"is_active": "ACTIVE"}`, "1.5/2.0 CPU", "1.0/1.0 GPU", "512.00MiB/4.00GiB memory")
}

func idleHead(since time.Duration) http.Handler {
	driver := fmt.Sprintf(`{"is_active": "INACTIVE", "last_activity_at": %d}`, time.Now().Add(-since).Unix())
	return headWith(driver, "0.0/2.0 CPU")
}

func TestTopSetsWhatIsUsedBesideWhatIsHeld(t *testing.T) {
	f := newFleet(t)
	service := fixture.ControlledBy(fixture.Service(), rayv1.KindRayService)
	f.add("s-old", "sue", idleHead(time.Hour)).OwnerReferences = service
	f.add("s-new", "sue", busyHead()).OwnerReferences = service
	f.add("dev", "ann", idleHead(5*time.Hour))
	f.add("unused", "ann\n\x1b", idleHead(100*time.Hour))
	f.add("paused", "", nil).Status.Conditions = []metav1.Condition{{Type: rayv1.ConditionSuspended, Status: "True"}}

	cron := &rayv1.RayCronJob{ObjectMeta: metav1.ObjectMeta{Name: "nightly"}}
	run := fixture.Job("", "true")
	run.UID = "run"
	run.OwnerReferences = fixture.ControlledBy(cron, rayv1.KindRayCronJob)
	f.objects = append(f.objects, run)
	f.add("j-a", "cy", busyHead()).OwnerReferences = fixture.ControlledBy(run, rayv1.KindRayJob)

	out, said := f.top("user")
	assert.Equal(t, `NAME OWNER PODS CPU USED/HELD GPU USED/HELD MEMORY USED/HELD IDLE
rayservice/s sue 2 1.5/4 1/2 0.5Gi/8Gi busy
raycluster/dev ann 1 0/2 0/1 0Gi/4Gi 5h
raycluster/unused ann 1 0/2 0/1 0Gi/4Gi 24h
raycronjob/nightly cy 1 1.5/2 1/1 0.5Gi/4Gi busy
raycluster/paused <none> 0 0/0 0/0 0Gi/0Gi suspended
TOTAL 5 3/10 2/5 1Gi/20Gi
`, out)
	assert.Empty(t, said)

	out, _ = f.top("user", "--owner=cy", "-o", "json")
	amounts := `"pods": 1, "held": {"cpu": 2, "gpu": 1, "memoryGiB": 4}, "used": {"cpu": 1.5, "gpu": 1, "memoryGiB": 0.5}`
	assert.JSONEq(t, `{
		"items": [{"namespace": "ns", "kind": "RayCronJob", "name": "nightly", "owner": "cy", "state": "Busy", `+amounts+`}],
		"total": {"unknown": 0, `+amounts+`}
	}`, out)
}

func TestTopGivesAViewerWhatIsHeldAndSaysWhyNoMore(t *testing.T) {
	f := newFleet(t)
	f.add("a", "ann", busyHead())
	f.add("b", "ann", busyHead()).Status.Activity = &rayv1.ActivityStatus{
		State:            rayv1.ActivityIdle,
		LastActivityTime: new(metav1.NewTime(time.Now().Add(-5 * time.Hour))),
	}

	out, said := f.top("viewer")

	assert.Contains(t, out, "raycluster/a ann 1 ?/2 ?/1 ?/4Gi ?\nraycluster/b ann 1 ?/2 ?/1 ?/4Gi 5h\nTOTAL 2 ?/4 ?/2 ?/8Gi\n")
	assert.Contains(t, said, "raycluster/a and 1 more: you may not create pods/portforward in namespace ns")
	assert.Equal(t, 1, strings.Count(said, "\n"))
}

func TestTopSaysWhyEachHeadCannotBeAsked(t *testing.T) {
	f := newFleet(t)
	f.add("fine", "", busyHead())
	f.add("headless", "", nil)
	f.add("locked", "", fake.RequireToken("another", busyHead()))
	f.add("broken", "", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no\x1b[2JGCS", http.StatusInternalServerError)
	}))

	out, said := f.top("user")

	assert.Contains(t, out, "raycluster/broken <none> 1 ?/2 ?/1 ?/4Gi ?\n")
	assert.Contains(t, out, "TOTAL 3 1.5/6 1/3 0.5Gi/12Gi\n")
	assert.Contains(t, said, "raycluster/headless: no head is running")
	assert.Contains(t, said, "raycluster/locked: the dashboard refused the request")
	assert.Contains(t, said, "raycluster/broken: the dashboard answered 500: no [2JGCS")
	assert.Contains(t, said, "The total of what is used leaves out")
}

func TestTopListsOneNamespaceOrAll(t *testing.T) {
	f := newFleet(t)
	f.add("elsewhere", "ann", nil).Namespace = "other"
	api := kubernetes(t, f.objects...)

	assert.Equal(t, outcome{said: "No Ray clusters were found.\n"}, runWith(t, api, "", "top"))
	assert.Regexp(t, `^NAMESPACE +NAME .*\nother +raycluster/elsewhere +ann `, runWith(t, api, "", "top -A").out)
	assert.ErrorContains(t, runWith(t, api, "", "top --timeout=0").err, "--timeout 0s is not above zero")
}

func TestTopGivesUpOnASilentHead(t *testing.T) {
	f := newFleet(t)
	f.add("silent", "", http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }))

	out, said := f.top("user", "--timeout=50ms")

	assert.Contains(t, out, "raycluster/silent <none> 1 ?/2")
	assert.Contains(t, said, "the head did not answer within 50ms")
}

func TestTopAsksHeadsTogether(t *testing.T) {
	f := newFleet(t)
	var arrived sync.WaitGroup
	for i := range 5 {
		arrived.Add(1)
		arrive := sync.OnceFunc(arrived.Done)
		f.add(fmt.Sprint("c", i), "", http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			arrive()
			arrived.Wait()
			busyHead().ServeHTTP(w, request)
		}))
	}

	out, _ := f.top("user", "-o", "json")

	var report topReport
	require.NoError(t, json.Unmarshal([]byte(out), &report))
	assert.Equal(t, usage.Amounts{CPU: 7.5, GPU: 5, MemoryGiB: 2.5}, report.Total.Used)
}

func TestTopGivesUpOnATunnelThatDoesNotOpen(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	release := make(chan struct{})
	apiServer := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		giveUp()
		<-release
	}))
	defer apiServer.Close()
	defer close(release)

	f := newFleet(t)
	cluster := f.add("c", "", busyHead())
	a := &app{client: kubernetes(t, f.objects...), connection: &rest.Config{Host: apiServer.URL}}
	a.core = coreclient.NewForConfigOrDie(a.connection)

	_, err := a.tunnelToDashboard(ctx, cluster)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestTopChargesAPoolsClustersToItUntilTheyAreTaken(t *testing.T) {
	f := newFleet(t)
	fixture.InPool(f.add("p-a", "ann", idleHead(time.Hour)))
	fixture.InPool(f.add("p-b", "ann", idleHead(5*time.Hour)))
	taken := f.add("p-c", "cy", busyHead())
	fixture.InPool(taken)
	taken.OwnerReferences = fixture.ControlledBy(fixture.PooledJob("", "true"), rayv1.KindRayJob)

	out, _ := f.top("user")
	assert.Contains(t, out, "\nrayclusterpool/p ann 2 0/4 0/2 0Gi/8Gi 60m\nrayjob/j cy 1 1.5/2 1/1 0.5Gi/4Gi busy\n")
}
