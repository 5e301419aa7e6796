package integration

import (
	"context"
	"encoding/json"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/heliostat/heliostat/pkg/client/decoding"
)

func TestGoClientReportsUndecodableObjects(t *testing.T) {
	t.Parallel()
	for name, kind := range goKinds(onAPIServer(t)) {
		t.Run(name, kind.testUndecodable)
	}
}

func TestGoClientReportsAWrongTypeStoredThroughV1alpha1(t *testing.T) {
	t.Parallel()
	clients, namespace := onAPIServer(t)
	stored := parse(t, `{apiVersion: ray.io/v1alpha1, kind: RayJob, metadata: {name: j}, spec: {entrypoint: [1]}}`)
	stored.SetNamespace(namespace)
	require.NoError(t, admin.Create(t.Context(), stored))

	job, err := clients.RayV1().RayJobs(namespace).Get(t.Context(), "j", metav1.GetOptions{})
	var undecodable *decoding.Error
	require.ErrorAs(t, err, &undecodable)
	assert.Contains(t, undecodable.Reason, "entrypoint")
	assert.Equal(t, stored.GetUID(), job.UID)
	assert.NoError(t, clients.RayV1().RayJobs(namespace).Delete(t.Context(), "j", metav1.DeleteOptions{}))
}

func (k goKind[T, L, C]) testUndecodable(t *testing.T) {
	ctx := t.Context()
	requireReported := func(object T, err error) {
		t.Helper()
		var undecodable *decoding.Error
		require.ErrorAs(t, err, &undecodable)
		assert.Equal(t, k.kind, undecodable.Kind)
		assert.Equal(t, k.namespace, undecodable.Namespace)
		assert.Contains(t, undecodable.Reason, "overhead.cpu")
		assert.Equal(t, "bad", object.GetName())
	}

	t.Log("a watch marks the object, and goes on")
	watchContext, watchLog := withLog(ctx)
	events := k.watch(watchContext, t)
	k.create(t, "bad")
	k.next(t, events, watch.Added)
	// Every kind's schema allows this quantity, and no kind's Go type does.
	requireReported(k.setOverhead(t, "bad", "1e-999999999"))
	damaged := k.next(t, events, watch.Modified)
	requireReported(damaged, decoding.Check(damaged))
	k.create(t, "good")
	assert.NoError(t, decoding.Check(k.next(t, events, watch.Added)))
	k.requireLogged(t, watchLog)

	t.Log("a call that returns the object also returns an error")
	requireReported(k.client.Get(ctx, "bad", metav1.GetOptions{}))
	options := metav1.ApplyOptions{FieldManager: "test", Force: true}
	requireReported(k.client.Apply(ctx, k.configuration(t, "bad", `{"metadata": {"labels": {"a": "b"}}}`), options))
	requireReported(k.client.ApplyStatus(ctx, k.configuration(t, "bad", `{"status": {"observedGeneration": 7}}`), options))
	assert.Len(t, k.list(ctx, t, "a=b"), 1, "the write took effect")

	t.Log("the empty spec cannot be written back")
	_, err := k.client.Update(ctx, damaged, metav1.UpdateOptions{})
	assert.ErrorContains(t, err, "not decoded whole")
	_, err = k.client.UpdateStatus(ctx, damaged, metav1.UpdateOptions{})
	assert.ErrorContains(t, err, "not decoded whole")
	_, err = k.client.Create(ctx, damaged, metav1.CreateOptions{})
	assert.ErrorContains(t, err, "not decoded whole")

	t.Log("a list and an informer have both objects")
	listContext, listLog := withLog(ctx)
	both := map[string]bool{"good": true, "bad": false}
	assert.Equal(t, both, decodedByName(k.list(listContext, t, "")))
	k.requireLogged(t, listLog)

	informerContext, informerLog := withLog(ctx)
	k.startInformer(informerContext, t)
	cached, err := k.lister.List(labels.Everything())
	require.NoError(t, err)
	assert.Equal(t, both, decodedByName(cached))
	requireReported(k.lister.Get("bad"))
	k.requireLogged(t, informerLog)

	t.Log("a patch repairs it")
	_, err = k.setOverhead(t, "bad", "1")
	require.NoError(t, err)
	eventuallyCached(t, func(t *assert.CollectT) {
		_, err := k.lister.Get("bad")
		assert.NoError(t, err)
	})
}

func (k goKind[T, L, C]) setOverhead(t *testing.T, name, cpu string) (T, error) {
	patch := map[string]any{}
	path := slices.Concat(k.clusterPath, []string{"headGroupSpec", "template", "spec", "overhead", "cpu"})
	require.NoError(t, unstructured.SetNestedField(patch, cpu, path...))
	text, err := json.Marshal(patch)
	require.NoError(t, err)
	return k.client.Patch(t.Context(), name, types.MergePatchType, text, metav1.PatchOptions{})
}

func decodedByName[T runtime.Object](objects []T) map[string]bool {
	decoded := map[string]bool{}
	for _, object := range objects {
		decoded[any(object).(metav1.Object).GetName()] = decoding.Check(object) == nil
	}
	return decoded
}

// withLog gives a context with a logger, and the first lines that it gets.
func withLog(ctx context.Context) (context.Context, <-chan string) {
	lines := make(chan string, 10)
	keep := func(_, line string) {
		select {
		case lines <- line:
		default:
		}
	}
	return logr.NewContext(ctx, funcr.New(keep, funcr.Options{})), lines
}

func (k goKind[T, L, C]) requireLogged(t *testing.T, lines <-chan string) {
	t.Helper()
	var logged string
	for range len(lines) {
		logged += <-lines
	}
	require.Contains(t, logged, k.kind+" "+k.namespace+"/bad cannot be decoded")
}
