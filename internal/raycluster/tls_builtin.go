package raycluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/pki"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	reasonRepaired = "MTLSSecretRepaired"
	reasonUpdated  = "MTLSCertificatesUpdated"
)

var errDeleted = errors.New("it was deleted")

// builtIn issues certificates from a CA that the operator keeps for one cluster.
type builtIn struct {
	*pass
	authority *pki.Authority
}

func (b *builtIn) keep(leaf desired.Leaf) { b.wanted.Insert(childID{kindSecret, leaf.Secret}) }

func (b *builtIn) prepare(ctx context.Context) ([]string, error) {
	name, request := b.build.CASecretName(), b.cluster.Annotations[rayv1.AnnotationRotateCA]
	b.wanted.Insert(childID{kindSecret, name})
	secret, err := b.read(ctx, name)
	if err != nil {
		return nil, err
	}
	stored, fault := pki.ParseAuthority(secret.Data, b.now)
	var announce func()
	switch {
	case fault != nil:
		b.authority, err = b.replaceLostAuthority(ctx)
		announce = func() { b.reportRepair(ctx, secret, fault, "made a new CA") }
	case request != "" && request != secret.Annotations[rayv1.AnnotationRotateCA] || stored.NeedsRotation(b.lifetime(), b.now):
		b.authority, err = stored.Rotate(b.cluster.Name, b.now)
		announce = func() {
			b.announce(ctx, "MTLSCARotated", "Rotated the CA. The former one is trusted until its last pod is gone")
		}
	case stored.Overlapping() && !b.formerCAInUse(stored):
		b.authority = stored.Alone()
		announce = func() { b.announce(ctx, "MTLSCARetired", "The former CA is no longer trusted") }
	default:
		b.authority = stored
		return stored.Anchors(), nil
	}
	if err != nil {
		return nil, err
	}
	files, err := b.authority.Files()
	if err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, rayv1.AnnotationRotateCA, request)
	if _, err := b.write(ctx, secret, files); err != nil {
		return nil, err
	}
	announce()
	return b.authority.Anchors(), nil
}

// replaceLostAuthority makes a CA that goes on trusting whatever the running pods trust.
func (b *builtIn) replaceLostAuthority(ctx context.Context) (*pki.Authority, error) {
	var former []byte
	for _, role := range []string{rayv1.NodeTypeHead, rayv1.NodeTypeWorker} {
		if len(b.pods) == 0 || former != nil {
			break
		}
		secret, err := b.read(ctx, b.build.RoleSecretName(role))
		if err != nil {
			return nil, err
		}
		if _, fault := pki.ParseLeaf(secret.Data, b.now); fault == nil {
			former = secret.Data[pki.TrustFile]
		}
	}
	return pki.NewAuthority(b.cluster.Name, former, b.now)
}

// formerCAInUse counts a pod with no record yet, since it may have been handed a certificate just before the rotation.
func (b *builtIn) formerCAInUse(authority *pki.Authority) bool {
	return slices.ContainsFunc(b.pods, func(pod *corev1.Pod) bool {
		loaded, recorded := loadedBy(pod)
		return !ended(pod) && (recorded && loaded.Signer != authority.ID() || !recorded && pod.Status.PodIP != "")
	})
}

func (b *builtIn) lifetime() time.Duration { return rayspec.CertificateLifetime(&b.cluster.Spec) }

func (b *builtIn) deliver(ctx context.Context, wanted desired.Leaf) (*pki.Leaf, error) {
	secret, err := b.read(ctx, wanted.Secret)
	if err != nil {
		return nil, err
	}
	leaf, fault := b.memory.leaves.parse(secret, b.now)
	usable := fault == nil && leaf.Names.Covers(wanted.Names) && slices.Contains(b.authority.Trusts(), leaf.Signer)
	trustsRightly := usable && slices.Equal(leaf.Trusts, b.authority.Trusts())

	var files pki.Files
	switch {
	case usable && leaf.Signer != b.authority.ID() && slices.ContainsFunc(staying(b.pods), b.stranded):
		// Running pods would refuse a new certificate, so this one serves for as long as it can.
		if b.alarm.At(leaf.NotAfter.Add(time.Second)); trustsRightly {
			return leaf, nil
		}
		files = maps.Clone(secret.Data)
		files[pki.TrustFile] = b.authority.Bundle()
	case trustsRightly && leaf.Signer == b.authority.ID() && b.now.Before(leaf.RenewAt()) && !b.outlasts(leaf):
		b.alarm.At(leaf.RenewAt())
		return leaf, nil
	default:
		if files, err = b.authority.Issue(wanted.Names, b.lifetime(), b.now); err != nil {
			return nil, fmt.Errorf("issuing the certificate of Secret %s: %w", secret.Name, err)
		}
	}

	written, err := b.write(ctx, secret, files)
	if err != nil {
		return nil, err
	}
	if fault != nil {
		b.reportRepair(ctx, secret, fault, "issued a new certificate")
	} else if !isPodCertificate(secret.Name) {
		b.announce(ctx, reasonUpdated, "Updated the shared certificates. Running pods keep those that they started with")
	}
	return b.memory.leaves.parse(written, b.now)
}

// outlasts reports whether a certificate is from before spec.tlsOptions.duration was lowered.
func (b *builtIn) outlasts(leaf *pki.Leaf) bool {
	const leaderSkew = time.Minute
	return leaf.NotAfter.After(b.now.Add(b.lifetime() + leaderSkew))
}

// read returns the Secret, or a blank one that is yet to be created.
func (b *builtIn) read(ctx context.Context, name string) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	err := b.Get(ctx, b.key(name), secret)
	if apierrors.IsNotFound(err) {
		return b.build.Secret(name, corev1.SecretTypeTLS, nil), nil
	}
	if err == nil && !b.owns(secret) {
		err = apply.ErrForeign
	}
	if err != nil {
		return nil, fmt.Errorf("the Secret %s: %w", name, err)
	}
	return secret, nil
}

// write is locked on the version that was read, so a stale cache can overwrite no key.
func (b *builtIn) write(ctx context.Context, read *corev1.Secret, files pki.Files) (secret *corev1.Secret, err error) {
	secret = read.DeepCopy()
	if secret.Data = files; secret.UID == "" {
		err = b.Client.Create(ctx, secret)
	} else {
		err = b.Client.Update(ctx, secret)
	}
	if err != nil {
		return nil, fmt.Errorf("the Secret %s: %w", read.Name, err)
	}
	return secret, nil
}

// reportRepair says nothing of a Secret that is made for the first time.
func (b *builtIn) reportRepair(ctx context.Context, secret *corev1.Secret, fault error, cure string) {
	if secret.UID == "" {
		inUse := slices.ContainsFunc(b.pods, func(pod *corev1.Pod) bool {
			_, recorded := loadedBy(pod)
			return recorded && (!isPodCertificate(secret.Name) || mountedSecret(pod) == secret.Name)
		})
		if fault = errDeleted; !inUse {
			return
		}
	}
	b.warn(ctx, reasonRepaired, fmt.Sprintf("Secret %s was unusable (%v): %s", secret.Name, fault, cure))
}
