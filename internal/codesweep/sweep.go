// Package codesweep deletes the stored code and env Secrets that no Ray object has named for a while.
package codesweep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/config"
)

const (
	interval = 10 * time.Minute
	// patience bounds the list of Secrets, and the sweep of each namespace.
	patience = 2 * time.Minute
)

// Setup has the operator sweep when it becomes the leader, and at intervals after that.
func Setup(mgr manager.Manager, cfg *config.Config) error {
	watched := cfg.Namespaces()
	if len(watched) == 0 {
		watched = []string{metav1.NamespaceAll}
	}
	return mgr.Add(sweeper{
		Writer:  mgr.GetClient(),
		Live:    mgr.GetAPIReader(),
		Watched: watched,
		Log:     mgr.GetLogger().WithName("stored-code"),
	})
}

type sweeper struct {
	Writer client.Writer
	// Live reads past the cache, which has no stored Secrets, and may lag behind an object that names one.
	Live    client.Reader
	Watched []string
	Log     logr.Logger
}

// Start only logs its failures, because the next sweep tries again.
func (s sweeper) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := s.sweep(ctx); err != nil && ctx.Err() == nil {
			s.Log.Error(err, "Unused stored code could not be deleted")
		}
	}, interval)
	return nil
}

func (s sweeper) sweep(ctx context.Context) error {
	var failures []error
	for _, watched := range s.Watched {
		byNamespace, err := s.listSecrets(ctx, watched)
		failures = append(failures, err)

		for namespace, secrets := range byNamespace {
			if err := s.sweepNamespace(ctx, namespace, secrets); err != nil {
				failures = append(failures, fmt.Errorf("namespace %s: %w", namespace, err))
			}
		}
	}
	return errors.Join(failures...)
}

// listSecrets gives the metadata of the stored Secrets, by namespace.
func (s sweeper) listSecrets(ctx context.Context, watched string) (map[string][]*metav1.PartialObjectMetadata, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	// The API server's own cache spares etcd a read of every Secret. If it is stale, a deletion's precondition fails.
	fromItsCache := &client.ListOptions{Namespace: watched, Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if err := s.Live.List(ctx, list, fromItsCache, client.HasLabels{codestore.Label}); err != nil {
		return nil, err
	}

	byNamespace := map[string][]*metav1.PartialObjectMetadata{}
	for i := range list.Items {
		secret := &list.Items[i]
		secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
		byNamespace[secret.Namespace] = append(byNamespace[secret.Namespace], secret)
	}
	return byNamespace, nil
}

func (s sweeper) sweepNamespace(ctx context.Context, namespace string, secrets []*metav1.PartialObjectMetadata) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	named, err := keysNamedIn(ctx, s.Live, namespace)
	if err != nil {
		return err
	}

	// One Secret that admission protects must not keep the others.
	var lastFailure error
	now := time.Now()
	for _, secret := range secrets {
		err := s.act(ctx, plan(secret, named, now), secret, now)
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			lastFailure = err
		}
	}
	return lastFailure
}

func (s sweeper) act(ctx context.Context, next step, secret *metav1.PartialObjectMetadata, now time.Time) error {
	switch next {
	case markAsUsed:
		return s.Writer.Patch(ctx, secret, codestore.MarkAsUsed)
	case markAsUnused:
		const format = `{"metadata":{"annotations":{%q:%q}}}`
		patch := fmt.Appendf(nil, format, codestore.AnnotationUnusedSince, now.UTC().Format(time.RFC3339))
		return s.Writer.Patch(ctx, secret, client.RawPatch(types.MergePatchType, patch))
	case remove:
		// A client that is about to name the Secret takes the mark off, and so makes this fail.
		return s.Writer.Delete(ctx, secret, client.Preconditions{ResourceVersion: &secret.ResourceVersion})
	default:
		return nil
	}
}
