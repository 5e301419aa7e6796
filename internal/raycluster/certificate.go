package raycluster

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/pki"
)

// loadedCertificate is a pod's record of the certificate that it started with. Ray never reads it
// again, so this, and not the Secret, says when the pod must go and whom it trusts.
type loadedCertificate struct {
	Expires time.Time `json:"expires"`
	Signer  string    `json:"signer"`
	Trusts  []string  `json:"trusts"`
	// For is the pod's IPs, or its subdomain, as they were when the record was written.
	For string `json:"for,omitempty"`
}

func recordOf(leaf *pki.Leaf, address string) loadedCertificate {
	return loadedCertificate{Expires: leaf.NotAfter.UTC(), Signer: leaf.Signer, Trusts: leaf.Trusts, For: address}
}

func (c loadedCertificate) String() string {
	text, _ := json.Marshal(c) // it fails only for a year above 9999, which X.509 cannot hold
	return string(text)
}

func loadedBy(pod *corev1.Pod) (loaded loadedCertificate, recorded bool) {
	text := pod.Annotations[rayv1.AnnotationCertificate]
	recorded = text != "" && json.Unmarshal([]byte(text), &loaded) == nil
	return loaded, recorded
}

// leafCache spares parsing and verifying every certificate in every pass. It holds those of the last two passes.
type leafCache struct{ current, previous map[string]cachedLeaf }

type cachedLeaf struct {
	version string
	leaf    *pki.Leaf
}

func (c *leafCache) startPass() { c.previous, c.current = c.current, map[string]cachedLeaf{} }

func (c *leafCache) parse(secret *corev1.Secret, now time.Time) (*pki.Leaf, error) {
	known := c.previous[secret.Name]
	if known.leaf == nil || known.version != secret.ResourceVersion || now.After(known.leaf.NotAfter) {
		leaf, err := pki.ParseLeaf(secret.Data, now)
		if err != nil {
			return nil, err
		}
		known = cachedLeaf{secret.ResourceVersion, leaf}
	}
	c.current[secret.Name] = known
	return known.leaf, nil
}
