package certplan

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/pki"
)

// Record is a pod's note of the certificate that it started with. Ray never reads the certificate again, so the
// record, and not the Secret, says when the pod must go and whom it trusts. It is stored: only add fields.
type Record struct {
	Expires time.Time `json:"expires"`
	Signer  string    `json:"signer"`
	Trusts  []string  `json:"trusts"`
	// For is the pod's IPs, or its subdomain, as they were when the record was written.
	For string `json:"for,omitempty"`
}

// NewRecord notes that a pod with some address loads a certificate.
func NewRecord(leaf *pki.Leaf, address string) Record {
	return Record{Expires: leaf.NotAfter.UTC(), Signer: leaf.Signer, Trusts: leaf.Trusts, For: address}
}

// String is the text of the pod's annotation.
func (r Record) String() string {
	text, _ := json.Marshal(r) // it fails only for a year above 9999, which X.509 cannot hold
	return string(text)
}

// RecordOf reads a pod's record. It is nil if the pod has none. Its Trusts are shared: do not change them.
func RecordOf(pod *corev1.Pod) *Record {
	text := pod.Annotations[rayv1.AnnotationCertificate]
	if text == "" {
		return nil
	}
	shared, address := cutAddress(text)
	record, sound := parseRecord(shared)
	if !sound {
		return nil
	}
	record.For = cmp.Or(address, record.For)
	return &record
}

// cutAddress leaves the part of a record that many pods have in common.
// The address is empty unless it is the last field, and needs no decoding.
func cutAddress(text string) (shared, address string) {
	shared, rest, _ := strings.Cut(text, `,"for":"`)
	address, isLast := strings.CutSuffix(rest, `"}`)
	if !isLast || address == "" || strings.ContainsAny(address, `"\`) {
		return text, ""
	}
	return shared + "}", address
}

// recentRecords spares parsing, since each pass reads the record of every pod several times.
var recentRecords = lru.New(1024)

func parseRecord(text string) (record Record, sound bool) {
	if known, found := recentRecords.Get(text); found {
		return known.(Record), true
	}
	if err := json.Unmarshal([]byte(text), &record); err != nil {
		return record, false
	}
	recentRecords.Add(text, record)
	return record, true
}

// AnyRecorded reports whether any of the pods has loaded a certificate.
func AnyRecorded(pods ...*corev1.Pod) bool {
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return RecordOf(pod) != nil })
}

// AnyStranded reports whether any of the pods would refuse a certificate issued now, because it trusts none of
// that certificate's anchors. That happens when a CA's key is lost or replaced.
func AnyStranded(anchors []string, pods ...*corev1.Pod) bool {
	if len(anchors) == 0 {
		return false
	}
	isAnchor := func(id string) bool { return slices.Contains(anchors, id) }
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		record := RecordOf(pod)
		return record != nil && !slices.ContainsFunc(record.Trusts, isAnchor)
	})
}
