// Package driver acts as a user of one namespace, for the integration and real-Ray tests.
package driver

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/test/fixture"
)

// Driver works on one cluster, by default "c", in a namespace of its own.
type Driver struct {
	T         *testing.T
	Client    client.Client
	Namespace string
	Name      string
	// Patience is how long to wait for something to come true.
	Patience time.Duration
}

// NewClient makes an unthrottled client that knows Kubernetes' kinds and ours.
func NewClient(connection *rest.Config) (client.Client, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientscheme.AddToScheme, rayv1.AddToScheme, poolv1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	connection = rest.CopyConfig(connection)
	connection.QPS = -1
	return client.New(connection, client.Options{Scheme: scheme})
}

// New creates a namespace with the given labels.
func New(t *testing.T, c client.Client, patience time.Duration, labels map[string]string) *Driver {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-", Labels: labels}}
	require.NoError(t, c.Create(t.Context(), namespace))
	return &Driver{T: t, Client: c, Namespace: namespace.Name, Name: "c", Patience: patience}
}

// Meta names an object in the namespace.
func (d *Driver) Meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: d.Namespace, Name: name}
}

// Create creates an object in the namespace.
func (d *Driver) Create(object client.Object) {
	d.T.Helper()
	object.SetNamespace(d.Namespace)
	require.NoError(d.T, d.Client.Create(context.Background(), object))
}

// CreateCluster creates the fixture's cluster, which becomes the one that the driver works on.
func (d *Driver) CreateCluster(edits ...fixture.Edit) {
	d.T.Helper()
	cluster := fixture.Cluster(edits...)
	d.Name = cluster.Name
	d.Create(cluster)
}

// Get reads an object of the namespace.
func (d *Driver) Get(name string, object client.Object) error {
	return d.Client.Get(context.Background(), client.ObjectKey{Namespace: d.Namespace, Name: name}, object)
}

// Delete deletes an object.
func (d *Driver) Delete(object client.Object, options ...client.DeleteOption) {
	d.T.Helper()
	require.NoError(d.T, d.Client.Delete(context.Background(), object, options...))
}

// Update reads an object, changes it and writes it back, until no one else gets in between.
func (d *Driver) Update(name string, object client.Object, change func()) {
	d.T.Helper()
	backoff := retry.DefaultRetry
	backoff.Steps = 50 // status changes many times a second during an upgrade
	require.NoError(d.T, retry.RetryOnConflict(backoff, func() error {
		if err := d.Get(name, object); err != nil {
			return err
		}
		change()
		return d.Client.Update(context.Background(), object)
	}))
}

// Edit changes the cluster.
func (d *Driver) Edit(edits ...fixture.Edit) {
	d.T.Helper()
	cluster := &rayv1.RayCluster{}
	d.Update(d.Name, cluster, func() {
		for _, edit := range edits {
			edit(cluster)
		}
	})
}

// Cluster reads the cluster.
func (d *Driver) Cluster() *rayv1.RayCluster {
	cluster := &rayv1.RayCluster{}
	assert.NoError(d.T, d.Get(d.Name, cluster))
	return cluster
}

// Pods lists the cluster's pods of a node type, or with "" all, leaving out those that are being deleted.
func (d *Driver) Pods(nodeType string) []corev1.Pod {
	labels := client.MatchingLabels{rayv1.LabelCluster: d.Name}
	if nodeType != "" {
		labels[rayv1.LabelNodeType] = nodeType
	}
	var pods corev1.PodList
	assert.NoError(d.T, d.Client.List(context.Background(), &pods, client.InNamespace(d.Namespace), labels))
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

// Names lists the names of pods.
func Names(pods []corev1.Pod) []string {
	names := []string{}
	for i := range pods {
		names = append(names, pods[i].Name)
	}
	return names
}

// Eventually fails the test unless check's assertions come to hold.
func (d *Driver) Eventually(check func(t *assert.CollectT)) {
	d.T.Helper()
	require.EventuallyWithT(d.T, check, d.Patience, d.Patience/600)
}

// AwaitGone waits until an object no longer exists.
func (d *Driver) AwaitGone(name string, object client.Object) {
	d.T.Helper()
	d.Eventually(func(t *assert.CollectT) {
		assert.True(t, apierrors.IsNotFound(d.Get(name, object)), "%T %s exists", object, name)
	})
}

// AwaitPods waits until there are that many pods of a node type, and none of them is one of gone.
func (d *Driver) AwaitPods(nodeType string, count int, gone ...corev1.Pod) (pods []corev1.Pod) {
	d.T.Helper()
	d.Eventually(func(t *assert.CollectT) {
		pods = d.Pods(nodeType)
		assert.Len(t, Names(pods), count)
		for _, name := range Names(gone) {
			assert.NotContains(t, Names(pods), name)
		}
	})
	return pods
}

// AwaitCondition waits until a condition of the present generation has a status, and a reason or
// message that contains each of words.
func (d *Driver) AwaitCondition(kind string, status metav1.ConditionStatus, words ...string) (cluster *rayv1.RayCluster) {
	d.T.Helper()
	d.Eventually(func(t *assert.CollectT) {
		cluster = d.Cluster()
		condition := meta.FindStatusCondition(cluster.Status.Conditions, kind)
		require.NotNil(t, condition, "no condition %s; the cluster says: %s", kind, cluster.Status.Reason)
		assert.Equal(t, cluster.Generation, condition.ObservedGeneration)
		assert.Equal(t, status, condition.Status, condition.Message)
		for _, word := range words {
			assert.Contains(t, condition.Reason+": "+condition.Message, word)
		}
	})
	return cluster
}

// AwaitReady waits for the Ready condition.
func (d *Driver) AwaitReady() *rayv1.RayCluster {
	d.T.Helper()
	return d.AwaitCondition(rayv1.ConditionReady, metav1.ConditionTrue)
}

// AwaitEvent waits for an event in the namespace.
func (d *Driver) AwaitEvent(reason string) {
	d.T.Helper()
	d.Eventually(func(t *assert.CollectT) {
		var events corev1.EventList
		assert.NoError(t, d.Client.List(context.Background(), &events, client.InNamespace(d.Namespace), client.MatchingFields{"reason": reason}))
		assert.NotEmpty(t, events.Items, "no event %s", reason)
	})
}

// Secret waits for a Secret, and reads it.
func (d *Driver) Secret(name string) *corev1.Secret {
	d.T.Helper()
	secret := &corev1.Secret{}
	d.Eventually(func(t *assert.CollectT) { assert.NoError(t, d.Get(name, secret)) })
	return secret
}

// SecretVersions gives the resource version of each Secret in the namespace.
func (d *Driver) SecretVersions() map[string]string {
	var secrets corev1.SecretList
	assert.NoError(d.T, d.Client.List(context.Background(), &secrets, client.InNamespace(d.Namespace)))
	versions := map[string]string{}
	for _, secret := range secrets.Items {
		versions[secret.Name] = secret.ResourceVersion
	}
	return versions
}
