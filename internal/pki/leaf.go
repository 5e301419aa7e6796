// Package pki issues and reads the certificates of a Ray cluster. It works on the files of a Secret
// and is told the time, so it needs neither Kubernetes nor a clock.
package pki

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"
)

// The files of a certificate's Secret.
const (
	CertificateFile = "tls.crt"
	KeyFile         = "tls.key"
	TrustFile       = "ca.crt"
)

// longestWarning keeps a year-long certificate from being announced for months.
const longestWarning = 30 * 24 * time.Hour

// Files is the content of a Secret.
type Files = map[string][]byte

// Names is what a certificate is valid for.
type Names struct{ DNS, IPs []string }

// With is the sorted union of two sets of names.
func (n Names) With(more Names) Names {
	union := func(a, b []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
	}
	return Names{DNS: union(n.DNS, more.DNS), IPs: union(n.IPs, more.IPs)}
}

// Covers reports whether n has every one of the needed names.
func (n Names) Covers(needed Names) bool {
	return containsAll(n.DNS, needed.DNS) && containsAll(n.IPs, needed.IPs)
}

// containsAll sorts, because a certificate that KubeRay's pods share has an address for each of them.
func containsAll(have, needed []string) bool {
	if !slices.IsSorted(have) {
		have = slices.Sorted(slices.Values(have))
	}
	return !slices.ContainsFunc(needed, func(item string) bool {
		_, found := slices.BinarySearch(have, item)
		return !found
	})
}

// Leaf describes a sound certificate and the trust that comes with it. CAs are known by an id of their key.
type Leaf struct {
	Names               Names
	NotBefore, NotAfter time.Time
	// Signer signed it, and expires at SignerExpiry.
	Signer       string
	SignerExpiry time.Time
	// Anchors are the CAs of its chain: a peer accepts it by trusting any one.
	Anchors []string
	// Trusts are the CAs that its holder accepts.
	Trusts []string
}

// ParseLeaf fails unless the files would let a process both serve and connect. Errors quote no content.
func ParseLeaf(files Files, now time.Time) (*Leaf, error) {
	chain, _, err := parsePair(files)
	if err != nil {
		return nil, err
	}
	trusted := parseCertificates(files[TrustFile])
	if len(trusted) == 0 {
		return nil, errors.New(TrustFile + " holds no CA certificate")
	}
	certificate := chain[0]
	options := x509.VerifyOptions{Roots: poolOf(trusted), Intermediates: poolOf(chain[1:]), CurrentTime: now}
	if now.Before(certificate.NotBefore) {
		options.CurrentTime = certificate.NotBefore // the issuer's clock is ahead of ours
	}
	var paths [][]*x509.Certificate
	for _, usage := range []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth} {
		options.KeyUsages = []x509.ExtKeyUsage{usage}
		paths, err = certificate.Verify(options)
		if err != nil {
			return nil, describeInvalid(err)
		}
	}
	if len(paths[0]) < 2 {
		return nil, errors.New("the certificate is self-signed, so no other pod would trust it")
	}
	leaf := &Leaf{
		Names:        Names{DNS: certificate.DNSNames},
		NotBefore:    certificate.NotBefore,
		NotAfter:     certificate.NotAfter,
		Signer:       idOf(paths[0][1]),
		SignerExpiry: paths[0][1].NotAfter,
		Trusts:       idsOf(trusted),
	}
	for _, ip := range certificate.IPAddresses {
		leaf.Names.IPs = append(leaf.Names.IPs, ip.String())
	}
	for _, path := range paths {
		leaf.Anchors = append(leaf.Anchors, idsOf(path[1:])...)
	}
	return leaf, nil
}

// describeInvalid drops the present time from an error, which would make each report of it a new one.
func describeInvalid(err error) error {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return errors.New("the certificate or its CA has expired")
	}
	return fmt.Errorf("the certificate is not valid under %s: %w", TrustFile, err)
}

// Lifetime is the whole span in which the certificate is valid.
func (l *Leaf) Lifetime() time.Duration { return l.NotAfter.Sub(l.NotBefore) }

// RenewAt is half-way through the certificate's life, so that a new pod always has at least half.
func (l *Leaf) RenewAt() time.Time { return l.NotAfter.Add(-l.Lifetime() / 2) }

// Warning is how long before its end a certificate counts as expiring. It is shorter than
// the half that a new pod has, so that a replacement is never expiring itself.
func Warning(lifetime time.Duration) time.Duration { return min(lifetime/3, longestWarning) }

// TrustedIn lists the ids of the CAs in a PEM bundle.
func TrustedIn(bundle []byte) []string { return idsOf(parseCertificates(bundle)) }

func parsePair(files Files) ([]*x509.Certificate, any, error) {
	pair, err := tls.X509KeyPair(files[CertificateFile], files[KeyFile])
	chain := parseCertificates(files[CertificateFile])
	if err != nil || len(chain) != len(pair.Certificate) {
		return nil, nil, errors.New(CertificateFile + " and " + KeyFile + " are not a certificate and its key")
	}
	return chain, pair.PrivateKey, nil
}

// parseCertificates passes over what it cannot read.
func parseCertificates(text []byte) []*x509.Certificate {
	var certificates []*x509.Certificate
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	return certificates
}

func encodeCertificates(certificates ...*x509.Certificate) []byte {
	var text []byte
	for _, certificate := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
	}
	return text
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}

func idOf(certificate *x509.Certificate) string {
	sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return hex.EncodeToString(sum[:8])
}

func idsOf(certificates []*x509.Certificate) []string {
	ids := make([]string, len(certificates))
	for i, certificate := range certificates {
		ids[i] = idOf(certificate)
	}
	return ids
}
