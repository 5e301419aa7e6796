package raycluster

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// syncToken keeps the generated token's Secret. For a Secret that the user names, the kubelet holds Ray back.
func (p *pass) syncToken(ctx context.Context) {
	name, options := p.build.TokenSecretName(), p.cluster.Spec.AuthOptions
	usersOwn := rayspec.TokenAuth(&p.cluster.Spec) && options.SecretName != nil && *options.SecretName == name
	if p.build.Posture.TokenSecret != name || usersOwn {
		return
	}
	if err := p.ensureToken(ctx, name); err != nil {
		p.childFailed(ctx, task{apply.Create, kindSecret, name}, fmt.Errorf("the token's Secret %s: %w", name, err), true)
	}
}

func (p *pass) ensureToken(ctx context.Context, name string) error {
	secret := &corev1.Secret{}
	err := p.Get(ctx, p.key(name), secret)
	if apierrors.IsNotFound(err) {
		token := make([]byte, 32)
		_, _ = rand.Read(token) // it never fails
		secret = p.build.Secret(name, corev1.SecretTypeOpaque, map[string][]byte{desired.TokenKey: base64.StdEncoding.AppendEncode(nil, token)})
		err = p.Client.Create(ctx, secret)
	}
	switch {
	case err != nil:
		return err
	case !p.owns(secret) && !ownerless(secret) && secret.Labels[rayv1.LabelCluster] != "":
		return apply.ErrForeign // another cluster's, such as a deleted namesake's
	case len(secret.Data[desired.TokenKey]) == 0:
		return fmt.Errorf("it has no key %s: add one, or delete the Secret to have a token generated", desired.TokenKey)
	case !p.owns(secret):
		return nil
	}
	if head := p.head(); head != nil && head.CreationTimestamp.Before(&secret.CreationTimestamp) {
		p.brokenCredentials = &cause{reason: "TokenReplaced", message: fmt.Sprintf(
			"Secret %s was deleted and has a new token, which the running head does not accept: %s", name, restartCure)}
	}
	if secret.Labels[rayv1.LabelCreatedBy] == rayv1.CreatedBy {
		return nil
	}
	// The label brings an adopted Secret into the cache.
	patch := client.MergeFrom(secret.DeepCopy())
	secret.Labels = p.build.Secret(name, "", nil).Labels
	return p.Client.Patch(ctx, secret, patch)
}
