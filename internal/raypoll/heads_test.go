package raypoll

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	fakeclient "sigs.k8s.io/controller-runtime/pkg/client/fake"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func headsAmong(objects ...client.Object) Heads {
	store := fakeclient.NewClientBuilder().WithObjects(objects...).Build()
	return Heads{objects: apply.Applier{Client: store, Live: store}, config: config.Default()}
}

func clusterWithHead() (*rayv1.RayCluster, *corev1.Pod) {
	cluster := fixture.Cluster()
	cluster.Namespace = "ns"
	cluster.UID = "cluster"
	cluster.Status.Head.PodName = "head"

	owner := metav1.NewControllerRef(cluster, rayv1.GroupVersion.WithKind(rayv1.KindRayCluster))
	return cluster, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "head", OwnerReferences: []metav1.OwnerReference{*owner}},
		Spec:       cluster.Spec.HeadGroupSpec.Template.Spec,
		Status:     corev1.PodStatus{PodIP: "::1"},
	}
}

func TestHeadIsThePodThatStatusNames(t *testing.T) {
	cluster, head := clusterWithHead()
	assert.Nil(t, headsAmong().Of(t.Context(), cluster))
	assert.Equal(t, "head", headsAmong(head).Of(t.Context(), cluster).Name)
}

func TestURLGoesToThePodOrThroughTheAPIServer(t *testing.T) {
	_, head := clusterWithHead()
	assert.Equal(t, "http://[::1]:8000", Heads{}.URL(fixture.Cluster(), head, 8000))
	inMesh := Heads{config: config.Default()}.URL(fixture.Cluster(fixture.Mesh), head, 8000)
	assert.Equal(t, "http://c-head-dns.ns.svc.cluster.local:8000", inMesh)
	assert.Equal(t, "https://api/api/v1/namespaces/ns/pods/head:8000/proxy", Heads{apiServer: "https://api"}.URL(fixture.Cluster(), head, 8000))
}

func TestDashboardNeedsARunningHeadOfThatCluster(t *testing.T) {
	cluster, head := clusterWithHead()
	pending := head.DeepCopy()
	pending.Status.PodIP = ""
	foreign := head.DeepCopy()
	foreign.OwnerReferences = nil

	for _, pod := range []*corev1.Pod{nil, pending, foreign} {
		_, err := headsAmong().Dashboard(t.Context(), cluster, pod)
		require.ErrorContains(t, err, "has no running head")
	}
	found, err := headsAmong().Dashboard(t.Context(), cluster, head)
	require.NoError(t, err)
	assert.Equal(t, ray.Dashboard{URL: "http://[::1]:8265"}, found)
}

func TestDashboardHasTheTokenThatTheHeadStartedWith(t *testing.T) {
	cluster, head := clusterWithHead()
	head.Annotations = map[string]string{rayv1.AnnotationPosture: rayspec.Posture{TokenSecret: "old"}.String()}
	_, err := headsAmong().Dashboard(t.Context(), cluster, head)
	require.ErrorContains(t, err, "token cannot be read")

	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "old"},
		Data:       map[string][]byte{"auth_token": []byte("secret\n")},
	}
	found, err := headsAmong(secret).Dashboard(t.Context(), cluster, head)
	require.NoError(t, err)
	assert.Equal(t, "secret", found.Token)
}
