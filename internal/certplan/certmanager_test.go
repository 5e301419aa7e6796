package certplan

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/heliostat/heliostat/internal/pki"
)

func certificateThatIs(ready string) *unstructured.Unstructured {
	certificate := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"conditions": []any{
		map[string]any{"type": "Ready", "status": ready, "message": "no such issuer"},
	}}}}
	certificate.SetUID("uid")
	return certificate
}

func TestForDelivery(t *testing.T) {
	ca := newCA(t)
	damage := func(f *DeliveryFacts) {
		f.Stored.Leaf = nil
		f.Stored.Damage = errors.New("junk")
	}
	notIssuedForIt := func(f *DeliveryFacts) { f.Stored.Secret.Annotations = nil }
	notReady := func(f *DeliveryFacts) { f.Certificate = certificateThatIs("False") }
	noSecret := func(f *DeliveryFacts) { f.Stored = Stored{} }
	noCertificate := func(f *DeliveryFacts) { f.Certificate = nil }
	noOwner := func(f *DeliveryFacts) { f.Stored.Secret.OwnerReferences = nil }
	builtIn := func(f *DeliveryFacts) { f.ClusterOwnsSecret = true }
	usersIssuer := func(f *DeliveryFacts) { f.OwnCA = false }
	noTrustFile := func(f *DeliveryFacts) { delete(f.Stored.Secret.Data, pki.TrustFile) }
	anotherCA := func(f *DeliveryFacts) { f.CA = []string{"other"} }
	podsRun := func(f *DeliveryFacts) { f.PodsRun = true }
	newName := func(f *DeliveryFacts) { f.Needed.DNS = []string{"other"} }

	type edits = []func(*DeliveryFacts)
	for name, test := range map[string]struct {
		edits    edits
		want     Action
		steps    string
		unusable string
	}{
		"delivered":                  {nil, Keep, "apply", ""},
		"not yet tied":               {edits{noOwner}, Keep, "apply tie", ""},
		"nothing yet":                {edits{noSecret, noCertificate}, Await, "apply", "check that cert-manager runs"},
		"no issuer":                  {edits{noSecret, notReady}, Await, "apply", "no such issuer"},
		"the Secret was deleted":     {edits{noSecret}, Await, "apply", "its Secret is missing"},
		"a namesake's Secret":        {edits{noCertificate}, Await, "apply", "deleted namesake"},
		"a stranger's Secret":        {edits{notIssuedForIt}, Reject, "", "does not belong"},
		"the built-in Secret":        {edits{notIssuedForIt, builtIn}, Evict, "", "being removed"},
		"damaged":                    {edits{damage}, Discard, "apply", "issued again"},
		"damaged and being mended":   {edits{damage, notReady}, Await, "apply", "no such issuer"},
		"the user's issuer, damaged": {edits{damage, usersIssuer}, Await, "apply", "junk"},
		"an issuer that gives no CA": {edits{damage, usersIssuer, noTrustFile}, Reject, "apply", "spec.tlsOptions.issuerRef"},
		"from a former CA":           {edits{anotherCA}, Discard, "apply", "issued again"},
		"which pods depend on":       {edits{anotherCA, podsRun}, Keep, "apply", ""},
		"a name is missing":          {edits{newName}, Await, "apply", "names have changed"},
	} {
		t.Run(name, func(t *testing.T) {
			stored := issued(t, ca)
			stored.Secret.Annotations = map[string]string{"cert-manager.io/certificate-name": "leaf"}
			stored.Secret.OwnerReferences = []metav1.OwnerReference{{Kind: "Certificate", Name: "leaf", UID: "uid"}}
			facts := DeliveryFacts{
				RequestFacts: RequestFacts{Name: "leaf", Certificate: certificateThatIs("True"), Stored: stored},
				Needed:       names,
				OwnCA:        true,
				CA:           []string{ca.ID()},
			}
			for _, edit := range test.edits {
				edit(&facts)
			}

			request := ForDelivery(facts)
			assert.Equal(t, test.want, request.Action)
			assert.Equal(t, strings.Contains(test.steps, "apply"), request.Apply)
			assert.Equal(t, strings.Contains(test.steps, "tie"), request.Tie)
			if test.unusable == "" {
				assert.NoError(t, request.Unusable)
				return
			}
			assert.ErrorContains(t, request.Unusable, test.unusable)
			assert.Equal(t, test.want != Reject, errors.Is(request.Unusable, ErrPending))
		})
	}
}
