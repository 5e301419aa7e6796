package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiserver"
	"github.com/heliostat/heliostat/internal/owner"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/teamdefaults"
	"github.com/heliostat/heliostat/test/fixture"
)

// webUser calls Heliostat's API server with the token of a service account.
type webUser struct {
	t      *testing.T
	server *httptest.Server
	name   string
	token  string
}

func startSharedServer(t *testing.T) *httptest.Server {
	callers, err := apiserver.BearerTokens(adminREST)
	require.NoError(t, err)
	handler, err := apiserver.New(apiserver.Options{Kubernetes: adminREST, Callers: callers, Metrics: true})
	require.NoError(t, err)
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	return server
}

// webUser makes an account that has one of the team's Roles, and nothing else.
func (team onboardedTeam) webUser(server *httptest.Server, name, role string) webUser {
	account := &corev1.ServiceAccount{ObjectMeta: team.Meta(name)}
	team.Create(account)
	team.Create(&rbacv1.RoleBinding{
		ObjectMeta: team.Meta(name),
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: role},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Name: name}},
	})
	issued := &authenticationv1.TokenRequest{}
	require.NoError(team.T, admin.SubResource("token").Create(team.T.Context(), account, issued))

	user := webUser{
		t:      team.T,
		server: server,
		name:   "system:serviceaccount:" + team.Namespace + ":" + name,
		token:  issued.Status.Token,
	}
	team.Eventually(func(t *assert.CollectT) {
		response := user.send(team.T.Context(), "GET", team.objectsPath("rayjobs"), "")
		assert.NoError(t, response.Body.Close())
		assert.Equal(t, http.StatusOK, response.StatusCode)
	})
	return user
}

func (team onboardedTeam) objectsPath(plural string) string {
	return "/apis/ray.io/v1/namespaces/" + team.Namespace + "/" + plural
}

func (u webUser) send(ctx context.Context, method, path, body string) *http.Response {
	request, _ := http.NewRequestWithContext(ctx, method, u.server.URL+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+u.token)
	request.Header.Set("Content-Type", "application/yaml")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/apply-patch+yaml")
	}
	response, err := u.server.Client().Do(request)
	require.NoError(u.t, err)
	return response
}

func (u webUser) call(want int, method, path, body string) string {
	u.t.Helper()
	response := u.send(u.t.Context(), method, path, body)
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	require.Equal(u.t, want, response.StatusCode, "%s %s: %s", method, path, answer)
	return string(answer)
}

func TestAPIServerRecordsAndKeepsTheOwner(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard("limits: {requireOwner: true}")
	server := startSharedServer(t)
	ann := team.webUser(server, "ann", "ray-team-user")
	ben := team.webUser(server, "ben", "ray-team-user")
	clusters := team.objectsPath("rayclusters")
	manifest := func(metadata string) string {
		return `{apiVersion: ray.io/v1, kind: RayCluster, metadata: {` + metadata + `},
			spec: {headGroupSpec: {template: {spec: {containers: [{name: ray, image: ray}]}}}}}`
	}
	ownerIn := func(answer string) string {
		stored := &rayv1.RayCluster{}
		require.NoError(t, json.Unmarshal([]byte(answer), stored))
		return owner.Of(stored)
	}
	const falseName = ", annotations: {heliostat.ray.io/owner: nobody}"

	assert.Equal(t, ann.name, ownerIn(ann.call(201, "POST", clusters, manifest("name: c"))))
	assert.Equal(t, ann.name, ownerIn(ann.call(201, "POST", clusters, manifest("name: copy"+falseName))))
	assert.Equal(t, ann.name, ownerIn(ann.call(201, "POST", clusters, manifest("name: bare, annotations: null"))))
	ann.call(400, "POST", clusters+"?fieldValidation=Strict", manifest("name: one, name: two"))

	for _, annotations := range []string{"", falseName} {
		metadata := fmt.Sprintf("name: c, resourceVersion: '%s'%s", team.Cluster().ResourceVersion, annotations)
		assert.Equal(t, ann.name, ownerIn(ben.call(200, "PUT", clusters+"/c", manifest(metadata))))
	}

	apply := clusters + "/applied?fieldManager=test"
	assert.Equal(t, ben.name, ownerIn(ben.call(201, "PATCH", apply, manifest("name: applied"))))
	assert.Equal(t, ben.name, ownerIn(ann.call(200, "PATCH", apply, manifest("name: applied"))))
}

func TestTheConsolesJobPassesTheTeamsPolicy(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard(everyLimitAndDefault)
	ann := team.webUser(startSharedServer(t), "ann", "ray-team-user")
	form := "/console/namespaces/" + team.Namespace + "/jobform"
	submit := func(body string) *rayv1.RayJob {
		job := &rayv1.RayJob{}
		require.NoError(t, json.Unmarshal([]byte(ann.call(200, "POST", form, body)), job))
		require.NoError(t, admin.Get(t.Context(), client.ObjectKeyFromObject(job), job))
		return job
	}

	start := ann.call(200, "GET", form, "")
	assert.Contains(t, start, `"image":"example.com/ml/ray:7"`)
	assert.Contains(t, start, `"worker":{"cpu":"1.5","memory":"3Gi","gpu":"1"}`)

	job := submit(`{"name": "own", "entrypoint": "true"}`)
	cluster := job.Spec.RayClusterSpec
	assert.Equal(t, ann.name, owner.Of(job))
	assert.Equal(t, "ml", job.Labels[rayspec.KueueQueueLabel])
	assert.EqualValues(t, 86400, *job.Spec.ActiveDeadlineSeconds)
	assert.EqualValues(t, 3600, job.Spec.TTLSecondsAfterFinished)
	assert.Equal(t, "2.54.0", cluster.RayVersion)
	assert.True(t, *cluster.TLSOptions.Enabled)
	assert.Equal(t, rayv1.AuthModeToken, cluster.AuthOptions.Mode)
	for _, group := range rayspec.Groups(cluster) {
		assert.Equal(t, "ray", group.Template.Spec.ServiceAccountName)
		assert.Equal(t, "/data", group.RayContainer().VolumeMounts[0].MountPath)
	}

	job = submit(`{"name": "shared", "entrypoint": "true", "cluster": "c"}`)
	assert.EqualValues(t, 86400, *job.Spec.ActiveDeadlineSeconds)
	assert.Empty(t, job.Labels)

	assert.Contains(t, ann.call(403, "POST", form, `{"name": "large", "entrypoint": "true", "workers": 5}`),
		"limits.maxWorkers: the cluster can have 5 workers, and the limit is 4: lower replicas")

	malformed := &corev1.ConfigMap{
		ObjectMeta: team.Meta(teamdefaults.ConfigMapName),
		Data:       map[string]string{teamdefaults.Key: "head: {cpu: lots}"},
	}
	require.NoError(t, admin.Update(t.Context(), malformed))
	assert.Regexp(t, "ray-defaults.*head.cpu", ann.call(400, "GET", form, ""))
}

func TestTheConsoleNamesMissingRights(t *testing.T) {
	t.Parallel()
	team := newOnboardedTeam(t)
	team.onboard("")
	server := startSharedServer(t)
	ann := team.webUser(server, "ann", "ray-team-user")
	vic := team.webUser(server, "vic", "ray-team-viewer")
	rights := "/console/rights?resource=rayjobs&namespace="

	assert.JSONEq(t, `{"missing": {}}`, ann.call(200, "GET", rights+team.Namespace, ""))
	assert.Contains(t, ann.call(200, "GET", rights, ""), "You may not list rayjobs.ray.io in all namespaces.")
	assert.JSONEq(t, fmt.Sprintf(`{"missing": {
		"create": "You may not create rayjobs.ray.io in namespace %[1]s.",
		"patch": "You may not patch rayjobs.ray.io in namespace %[1]s.",
		"delete": "You may not delete rayjobs.ray.io in namespace %[1]s."
	}}`, team.Namespace), vic.call(200, "GET", rights+team.Namespace, ""))

	team.CreateCluster()
	job := fixture.Job("", "true")
	job.ObjectMeta = team.Meta("j")
	team.Create(job)
	job.Status = rayv1.RayJobStatus{JobID: "id", JobStatus: "RUNNING", RayClusterName: "c"}
	require.NoError(t, admin.Status().Update(t.Context(), job))
	page := "/console/namespaces/" + team.Namespace + "/rayjobs/j"
	assert.Contains(t, vic.call(403, "GET", page+"/log", ""), "You may not get services/proxy")
	assert.NotContains(t, vic.call(200, "GET", page+"/diagnosis", ""), "unchecked")

	cluster := team.Cluster()
	headReady := metav1.Condition{Type: rayv1.ConditionHeadPodReady, Status: "True", Reason: "HeadPodRunningAndReady"}
	meta.SetStatusCondition(&cluster.Status.Conditions, headReady)
	require.NoError(t, admin.Status().Update(t.Context(), cluster))
	page = "/console/namespaces/" + team.Namespace + "/rayclusters/c/diagnosis"
	// Kubernetes lets ann through to the head's Service, of which there is none.
	assert.Contains(t, ann.call(200, "GET", page, ""), "tasks and actors (the dashboard answered 404")
	assert.Contains(t, vic.call(200, "GET", page, ""), "tasks and actors (you may not get services/proxy)")
}

// This test is not parallel: its burst would slow the others.
func TestThreeHundredWatchersMissNothing(t *testing.T) {
	const (
		watchers = 300
		writers  = 20
		objects  = 200
	)
	team := newOnboardedTeam(t)
	team.onboard("")
	vic := team.webUser(startSharedServer(t), "vic", "ray-team-viewer")
	team.CreateCluster()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()

	var all sync.WaitGroup
	seen := make([]int, watchers)
	for i := range watchers {
		response := vic.send(ctx, "GET", team.objectsPath("rayclusters")+"?watch=true", "")
		all.Go(func() {
			defer response.Body.Close()
			seen[i] = len(namesAdded(response.Body, objects+1))
		})
	}
	for writer := range writers {
		all.Go(func() {
			for i := range objects / writers {
				cluster := fixture.Cluster()
				cluster.ObjectMeta = team.Meta(fmt.Sprintf("c-%d-%d", writer, i))
				assert.NoError(t, admin.Create(ctx, cluster))
			}
		})
	}
	all.Wait()

	assert.Equal(t, sets.New(objects+1), sets.New(seen...), "the numbers of objects that the watchers saw")
	require.NoError(t, admin.DeleteAllOf(ctx, &rayv1.RayCluster{}, client.InNamespace(team.Namespace)))
}

// namesAdded reads a number of events, so a repeated one leaves a name missing.
func namesAdded(watch io.Reader, count int) sets.Set[string] {
	names := sets.New[string]()
	events := json.NewDecoder(watch)
	for range count {
		var event struct {
			Type   string
			Object struct{ Metadata struct{ Name string } }
		}
		if err := events.Decode(&event); err != nil || event.Type != "ADDED" {
			break
		}
		names.Insert(event.Object.Metadata.Name)
	}
	return names
}
