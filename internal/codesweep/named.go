package codesweep

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/codestore"
)

// pageSize is small, since each object can have a megabyte.
const pageSize = 25

// parentsFirst is the order of reading. A name that passes from a parent to its child meanwhile is seen in one of them.
var parentsFirst = []schema.GroupVersionKind{
	rayv1.GroupVersion.WithKind(rayv1.KindRayCronJob),
	rayv1.GroupVersion.WithKind(rayv1.KindRayJob),
	rayv1.GroupVersion.WithKind(rayv1.KindRayService),
	poolv1.GroupVersion.WithKind(poolv1.KindRayClusterPool),
	rayv1.GroupVersion.WithKind(rayv1.KindRayCluster),
}

// keysNamedIn finds the keys that stand anywhere in a namespace's Ray objects. It reads the objects as text, so that
// one which is invalid, or has fields of a later release, keeps its code too.
func keysNamedIn(ctx context.Context, live client.Reader, namespace string) (sets.Set[string], error) {
	named := sets.New[string]()
	for _, kind := range parentsFirst {
		err := addKeys(ctx, live, namespace, kind, named)
		lacksCRD := meta.IsNoMatchError(err) || apierrors.IsNotFound(err)
		if err != nil && !lacksCRD {
			return nil, err
		}
	}
	return named, nil
}

func addKeys(ctx context.Context, live client.Reader, namespace string, kind schema.GroupVersionKind, named sets.Set[string]) error {
	for next := ""; ; {
		page := &unstructured.UnstructuredList{}
		page.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		err := live.List(ctx, page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next))
		if err != nil {
			return err
		}

		for _, object := range page.Items {
			text, err := object.MarshalJSON()
			if err != nil {
				return err
			}
			for _, key := range codestore.KeysIn(string(text)) {
				named.Insert(strings.Clone(key)) // the key alone would keep the whole text in memory
			}
		}
		next = page.GetContinue()
		if next == "" {
			return nil
		}
	}
}
