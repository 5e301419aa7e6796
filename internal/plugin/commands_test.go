package plugin

import (
	"context"
	"errors"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	fakeclient "sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/historyclient"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fake"
	"github.com/heliostat/heliostat/test/fixture"
)

// kubernetes holds objects in memory. A RayJob that is created in it is at once running on the cluster "c".
func kubernetes(t *testing.T, objects ...client.Object) client.WithWatch {
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(corev1.AddToScheme(scheme), rayv1.AddToScheme(scheme), poolv1.AddToScheme(scheme)))

	startJobs := func(ctx context.Context, c client.WithWatch, object client.Object, options ...client.CreateOption) error {
		if job, ok := object.(*rayv1.RayJob); ok {
			job.Status.JobDeploymentStatus = rayv1.JobRunning
			job.Status.RayClusterName = "c"
		}
		return c.Create(ctx, object, options...)
	}
	builder := fakeclient.NewClientBuilder().WithScheme(scheme).WithObjects(objects...)
	return builder.WithInterceptorFuncs(interceptor.Funcs{Create: startJobs}).Build()
}

// outcome is all that a command line gave.
type outcome struct {
	out  string
	said string
	err  error
}

// runWith runs a command line in the namespace "ns", with some standard input. The words in last may hold spaces.
func runWith(t *testing.T, api client.WithWatch, stdin, line string, last ...string) outcome {
	return runWithHistory(t, api, nil, stdin, line, last...)
}

func runWithHistory(t *testing.T, api client.WithWatch, past *historyclient.Client, stdin, line string, last ...string) outcome {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	streams, in, out, said := genericiooptions.NewTestIOStreams()
	in.WriteString(stdin)
	a := &app{
		IOStreams: streams,
		flags:     genericclioptions.NewConfigFlags(true),
		scheme:    runtime.NewScheme(),
		client:    api,
		history:   past,
	}
	err := a.execute(t.Context(), append(strings.Fields("--namespace=ns "+line), last...))
	return outcome{out: out.String(), said: said.String(), err: err}
}

// online is runWith for a test that needs only the output.
func online(t *testing.T, api client.WithWatch, line string, last ...string) (string, error) {
	result := runWith(t, api, "", line, last...)
	return result.out, result.err
}

func storedCluster(t *testing.T, api client.Client) *rayv1.RayCluster {
	cluster := &rayv1.RayCluster{}
	require.NoError(t, api.Get(t.Context(), client.ObjectKey{Namespace: "ns", Name: "c"}, cluster))
	return cluster
}

func tokenSecret(name string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name},
		Data:       map[string][]byte{"auth_token": []byte("sesame\n")},
	}
}

func withOwnToken(cluster *rayv1.RayCluster) {
	cluster.Spec.AuthOptions = &rayv1.AuthOptions{Mode: "token", SecretName: new("mine")}
}

func TestEveryColumnHasAValue(t *testing.T) {
	inNamespace := metav1.ObjectMeta{Namespace: "ns", Name: "x"}
	node := &corev1.Pod{ObjectMeta: inNamespace, Spec: corev1.PodSpec{Containers: []corev1.Container{{}}}}
	node.Labels = map[string]string{"ray.io/cluster": "c", "ray.io/node-type": "head"}
	cron := &rayv1.RayCronJob{ObjectMeta: inNamespace}
	api := kubernetes(t, fixture.Cluster(), fixture.Job("", "true"), fixture.Service(), cron, fixture.Pool(1), node)

	for _, listing := range listings {
		out, err := online(t, api, "get -o wide "+listing.plural())

		require.NoError(t, err)
		assert.Equal(t, 2, strings.Count(out, "\n"), out)
		assert.NotContains(t, out, "<nil>")
	}
}

func TestGetPicksRows(t *testing.T) {
	api := kubernetes(t, fixture.Cluster(), fixture.Cluster(fixture.Named("other")))

	out, err := online(t, api, "get workergroup small -c c --no-headers")
	require.NoError(t, err)
	assert.Equal(t, []string{"ns", "small", "0", "10", "0/1", "100m", "0", "0", "512Mi", "c", "<none>"}, strings.Fields(out))

	_, err = online(t, api, "get cluster absent")
	assert.EqualError(t, err, `clusters "absent" not found`)
}

func TestGetNodeShowsRaysResourcesBehindAProxy(t *testing.T) {
	cluster := fixture.Cluster()
	pod := desired.Builder{Cluster: cluster, Config: config.Default()}.Pod(rayspec.Workers(&cluster.Spec)[0], desired.Slot{Suffix: "x"})
	pod.Spec.Containers = append([]corev1.Container{{Name: "istio-proxy"}}, pod.Spec.Containers...)

	out, err := online(t, kubernetes(t, cluster, pod), "get node --no-headers")
	require.NoError(t, err)
	assert.Equal(t, []string{"100m", "0", "0", "512Mi"}, strings.Fields(out)[2:6])
}

func TestScale(t *testing.T) {
	api := kubernetes(t, fixture.Cluster())

	_, err := online(t, api, "scale cluster c -r 11")
	require.ErrorContains(t, err, "outside the group's bounds, 0 to 10")

	out, err := online(t, api, "scale cluster c -r 11 --max-replicas 12")
	require.NoError(t, err)
	assert.Equal(t, "worker group small of raycluster/c has 11 replicas, and at least 0 and at most 12\n", out)
	assert.Equal(t, new(int32(11)), fixture.Workers(storedCluster(t, api)).Replicas)
}

func TestSuspendAndResume(t *testing.T) {
	api := kubernetes(t, fixture.Cluster())

	_, err := online(t, api, "suspend c")
	require.NoError(t, err)
	assert.Equal(t, new(true), storedCluster(t, api).Spec.Suspend)

	_, err = online(t, api, "resume c")
	require.NoError(t, err)
	assert.Equal(t, new(false), storedCluster(t, api).Spec.Suspend)
}

func TestDeleteDoesNothingUnlessAllIsInOrder(t *testing.T) {
	api := kubernetes(t, fixture.Cluster(), fixture.Job("", "true"))

	_, err := online(t, api, "delete c")
	require.ErrorContains(t, err, "nothing was deleted")
	_, err = online(t, api, "delete --yes c j")
	require.ErrorContains(t, err, "did you mean rayjob/j?")

	out, err := online(t, api, "delete --yes c job/j")
	require.NoError(t, err)
	assert.Equal(t, "raycluster/c deleted\nrayjob/j deleted\n", out)
}

func TestTokenIsTheRunningHeads(t *testing.T) {
	cluster := fixture.Cluster(withOwnToken)
	cluster.UID = "cluster-uid"
	api := kubernetes(t, cluster, tokenSecret("mine"))

	out, err := online(t, api, "get token c")
	require.NoError(t, err)
	assert.Equal(t, "sesame\n", out, "with no head, the spec decides")

	headWithoutToken := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace:       "ns",
		Name:            "h",
		Labels:          map[string]string{"ray.io/cluster": "c", "ray.io/node-type": "head"},
		OwnerReferences: []metav1.OwnerReference{{UID: "cluster-uid", Controller: new(true)}},
	}}
	require.NoError(t, api.Create(t.Context(), headWithoutToken))
	_, err = online(t, api, "get token c")
	assert.ErrorContains(t, err, "has no token")
}

func TestSubmitShowsTheLogAndEndsAsTheJobDoes(t *testing.T) {
	jobs := &fake.Jobs{}
	head := httptest.NewServer(fake.RequireToken("sesame", jobs))
	defer head.Close()
	api := kubernetes(t, fixture.Cluster(withOwnToken), tokenSecret("mine"))
	submit := "job submit -c c --address=" + head.URL

	out, err := online(t, api, submit+` --runtime-env-json={"working_dir":"s3://code.zip"} --`, "echo hello")
	require.NoError(t, err)
	assert.Contains(t, out, "\nhello\n")
	assert.Contains(t, jobs.Received()[0], `"runtime_env":{"working_dir":"s3://code.zip"}`)

	_, err = online(t, api, submit+" --", "echo oops; exit 3")
	assert.Equal(t, exitCode(3), err)
}
