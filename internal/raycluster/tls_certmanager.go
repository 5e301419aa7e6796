package raycluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/optional"
	"github.com/heliostat/heliostat/internal/pki"
)

// certManager has cert-manager issue, renew and repair the certificates, and checks what it delivers.
type certManager struct {
	*pass
	// ca identifies the cluster's own CA. It is empty under the user's issuer.
	ca []string
}

func (c *certManager) keep(leaf desired.Leaf) {
	c.wanted.Insert(childID{desired.CertificateKind.Kind, leaf.Certificate})
}

func (c *certManager) prepare(ctx context.Context) ([]string, error) {
	objects := c.build.CertManagerCA()
	for _, object := range objects {
		c.pass.keep(object)
	}
	for _, kind := range []schema.GroupVersionKind{desired.CertificateKind, desired.IssuerKind} {
		if err := c.optional.Require(ctx, kind, c.cluster.Namespace); err != nil {
			return nil, fmt.Errorf("spec.tlsOptions: %w: install cert-manager, or use the provider BuiltIn", err)
		}
	}
	// In this order, and each after the last is there: cert-manager backs off for long on an issuer whose CA is missing.
	for _, object := range objects {
		if object.GroupVersionKind() == desired.IssuerKind {
			if c.applyChild(ctx, child{Object: object, essential: true}) == nil {
				return nil, errPending
			}
			continue
		}
		secret, _, err := c.request(ctx, object, c.build.CASecretName())
		if err != nil {
			return nil, err
		}
		c.ca = pki.TrustedIn(secret.Data[pki.CertificateFile])
	}
	return c.ca, nil
}

func (c *certManager) deliver(ctx context.Context, wanted desired.Leaf) (*pki.Leaf, error) {
	needed := wanted.Names
	wanted.Names = c.namesToAskFor(ctx, wanted)
	secret, progress, err := c.request(ctx, c.build.Certificate(wanted), wanted.Secret)
	if err != nil {
		return nil, err
	}
	leaf, err := c.memory.leaves.parse(secret, c.now)
	switch {
	case err != nil && len(secret.Data[pki.TrustFile]) > 0 && c.ca == nil, err != nil && progress != "":
		return nil, pendingError(wanted.Certificate, cmp.Or(progress, err.Error()))
	case err != nil && c.ca == nil:
		return nil, fmt.Errorf("spec.tlsOptions.issuerRef: Secret %s: %w: use an issuer that provides its CA", secret.Name, err)
	case err != nil || c.ca != nil && !slices.Contains(c.ca, leaf.Signer) && len(staying(c.pods)) == 0:
		// cert-manager notices neither a damaged ca.crt nor that its CA was replaced, but it replaces a missing Secret.
		why := cmp.Or(err, errors.New("it is from a former CA"))
		if err := c.Delete(ctx, secret); err != nil {
			return nil, err
		}
		c.warn(ctx, reasonRepaired, fmt.Sprintf("Secret %s was unusable (%v): deleted it, for cert-manager to issue it again", secret.Name, why))
		return nil, pendingError(wanted.Certificate, "issuing it again")
	case !leaf.Names.Covers(needed):
		return nil, pendingError(wanted.Certificate, cmp.Or(progress, "its names have changed"))
	}
	return leaf, nil
}

// namesToAskFor keeps the names that a Certificate has while they suffice, so that a pod's end causes no reissue.
// The last IPs go when no pod that shares the certificate goes by IP any more.
func (c *certManager) namesToAskFor(ctx context.Context, wanted desired.Leaf) pki.Names {
	live := optional.ObjectOf(desired.CertificateKind)
	if c.Client.Get(ctx, c.key(wanted.Certificate), live) != nil {
		return wanted.Names
	}
	var has pki.Names
	has.DNS, _, _ = unstructured.NestedStringSlice(live.Object, "spec", "dnsNames")
	has.IPs, _, _ = unstructured.NestedStringSlice(live.Object, "spec", "ipAddresses")
	if loopbackOnly := len(wanted.Names.IPs) == 1; has.Covers(wanted.Names) && (!loopbackOnly || len(has.IPs) == 1) {
		return has
	}
	return wanted.Names
}

func pendingError(certificate, detail string) error {
	return fmt.Errorf("%w for cert-manager to issue Certificate %s: %s", errPending, certificate, detail)
}

// request applies a Certificate and returns its Secret, along with what cert-manager says if it is not ready.
func (c *certManager) request(ctx context.Context, wanted *unstructured.Unstructured, secretName string) (*corev1.Secret, string, error) {
	secret := &corev1.Secret{}
	err := c.Get(ctx, c.key(secretName), secret)
	if client.IgnoreNotFound(err) != nil {
		return nil, "", err
	}
	missing := apierrors.IsNotFound(err)
	// cert-manager would overwrite whatever Secret has the name, and would reuse the key of the built-in CA.
	if !missing && secret.Annotations["cert-manager.io/certificate-name"] != wanted.GetName() {
		if !c.owns(secret) {
			return nil, "", fmt.Errorf("the Secret %s: %w", secretName, apply.ErrForeign)
		}
		return nil, "", cmp.Or(c.Delete(ctx, secret), pendingError(wanted.GetName(), "removing the built-in provider's Secret"))
	}
	certificate, ok := c.applyChild(ctx, child{Object: wanted, essential: true}).(*unstructured.Unstructured)
	if !ok {
		return nil, "", errPending
	}
	progress := progressOf(certificate)
	if missing {
		return nil, "", pendingError(certificate.GetName(), cmp.Or(progress, "its Secret is missing"))
	}
	return secret, progress, c.tieToCertificate(ctx, secret, certificate)
}

func progressOf(certificate *unstructured.Unstructured) string {
	conditions := []string{"status", "conditions"}
	ready, message := optional.ConditionOf(certificate.Object, "Ready", 0, conditions...)
	if issuing, failure := optional.ConditionOf(certificate.Object, "Issuing", 0, conditions...); issuing == "False" {
		return failure
	}
	switch ready {
	case "True":
		return ""
	case "False":
		return message + ". If that lasts, check that its issuer exists and is ready"
	}
	return "cert-manager has not looked at it. If that lasts, check that cert-manager runs"
}

// tieToCertificate makes a Secret go with its Certificate, and so with the cluster. cert-manager leaves it behind by default.
func (c *certManager) tieToCertificate(ctx context.Context, secret *corev1.Secret, certificate *unstructured.Unstructured) error {
	for _, owner := range secret.OwnerReferences {
		if owner.UID == certificate.GetUID() {
			return nil
		}
		if owner.Kind == certificate.GetKind() && owner.Name == certificate.GetName() {
			return pendingError(certificate.GetName(), "the Secret of a deleted namesake has yet to go")
		}
	}
	patch := client.MergeFromWithOptions(secret.DeepCopy(), client.MergeFromWithOptimisticLock{})
	secret.OwnerReferences = append(secret.OwnerReferences, metav1.OwnerReference{
		APIVersion: certificate.GetAPIVersion(), Kind: certificate.GetKind(), Name: certificate.GetName(), UID: certificate.GetUID(),
	})
	return c.Client.Patch(ctx, secret, patch)
}
