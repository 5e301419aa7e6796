package codestore

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// MarkAsUsed takes AnnotationUnusedSince off a Secret. A deletion that was decided before this patch then fails.
var MarkAsUsed = client.RawPatch(types.MergePatchType,
	[]byte(`{"metadata":{"annotations":{"`+AnnotationUnusedSince+`":null}}}`))

// Keep checks that the packages and env Secrets with these keys exist, and keeps them for at least another hour.
// Call it before you write an object that names something you did not just store. KeysIn gives the keys.
func (s Store) Keep(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		keep := s.keepPackage
		if IsEnvName(key) {
			keep = s.keepEnv
		}
		if err := keep(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

func (s Store) keepEnv(ctx context.Context, name string) error {
	_, err := s.keepSecret(ctx, name)
	return orMissing(err, name)
}

func (s Store) keepPackage(ctx context.Context, digest string) error {
	chunks := 1
	for index := 0; index < chunks; index++ {
		name := nameOfChunk(digest, index)
		chunk, err := s.keepSecret(ctx, name)
		if err != nil {
			return orMissing(err, name)
		}
		size, err := sizeOf(chunk)
		if err != nil {
			return err
		}
		chunks = countChunks(size)
	}
	return nil
}

// keepSecret reads a Secret's metadata, and calls off its deletion if the operator has found it unused.
func (s Store) keepSecret(ctx context.Context, name string) (client.Object, error) {
	secret := &metav1.PartialObjectMetadata{}
	secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	if err := s.Reader.Get(ctx, s.key(name), secret); err != nil {
		return nil, err
	}
	if !metav1.HasAnnotation(secret.ObjectMeta, AnnotationUnusedSince) {
		return secret, nil
	}

	secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	return secret, s.Writer.Patch(ctx, secret, MarkAsUsed)
}
