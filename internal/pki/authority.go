package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"slices"
	"time"
)

const (
	// authorityLifetime is over twice the longest leaf's, which NeedsRotation relies on.
	authorityLifetime = 12 * 365 * 24 * time.Hour
	// clockSkew is how far a node's clock may be behind the operator's.
	clockSkew = 5 * time.Minute
)

// Authority is a cluster's CA, along with the former CAs that running pods may still depend on.
//
// A Ray process trusts only the CAs that it read at its start. So a new CA is cross-signed by the one
// that it replaces, and leaves carry that bridge: old processes accept new leaves, and new processes,
// which trust both, accept old ones. The former key is not kept.
type Authority struct {
	certificate *x509.Certificate
	key         crypto.Signer
	// bridges lead from this CA to its predecessor, and from that to its own.
	bridges []*x509.Certificate
	former  []*x509.Certificate
}

// NewAuthority makes a CA. Its leaves also trust the CAs in the PEM bundle former, but not the reverse.
func NewAuthority(cluster string, former []byte, now time.Time) (*Authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		// Chains are built by subject, so each generation needs its own.
		Subject:               pkix.Name{CommonName: "ray-ca-" + cluster, SerialNumber: rand.Text()},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(authorityLifetime),
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	}
	certificate, err := sign(template, key.Public(), template, key)
	return &Authority{certificate: certificate, key: key, former: parseCertificates(former)}, err
}

// ParseAuthority reads what Files wrote.
func ParseAuthority(files Files, now time.Time) (*Authority, error) {
	chain, key, err := parsePair(files)
	if err != nil {
		return nil, err
	}
	signer, ok := key.(crypto.Signer)
	if !ok || !chain[0].IsCA || now.After(chain[0].NotAfter) {
		return nil, errors.New(CertificateFile + " is not a valid CA")
	}
	former := slices.DeleteFunc(parseCertificates(files[TrustFile]), chain[0].Equal)
	return &Authority{certificate: chain[0], key: signer, bridges: chain[1:], former: former}, nil
}

// Files is the content of the CA's Secret.
func (a *Authority) Files() (Files, error) { return a.files(a.certificate, a.key) }

func (a *Authority) files(certificate *x509.Certificate, key crypto.Signer) (Files, error) {
	keyBytes, err := x509.MarshalPKCS8PrivateKey(key)
	return Files{
		CertificateFile: append(encodeCertificates(certificate), encodeCertificates(a.bridges...)...),
		KeyFile:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes}),
		TrustFile:       a.Bundle(),
	}, err
}

// Bundle is the PEM of every CA that the cluster trusts.
func (a *Authority) Bundle() []byte {
	return append(encodeCertificates(a.certificate), encodeCertificates(a.former...)...)
}

// ID identifies the CA that signs now.
func (a *Authority) ID() string { return idOf(a.certificate) }

// Trusts lists the CAs of Bundle.
func (a *Authority) Trusts() []string { return append([]string{a.ID()}, idsOf(a.former)...) }

// Anchors lists the CAs that a peer can trust in order to accept a leaf issued now.
func (a *Authority) Anchors() []string {
	anchors := []string{a.ID()}
	for _, former := range a.former {
		signedByIt := func(bridge *x509.Certificate) bool { return slices.Equal(bridge.RawIssuer, former.RawSubject) }
		if slices.ContainsFunc(a.bridges, signedByIt) {
			anchors = append(anchors, idOf(former))
		}
	}
	return anchors
}

// NeedsRotation reports whether the CA is so near its end that it must give way while its leaves still
// have time to run out.
func (a *Authority) NeedsRotation(leafLifetime time.Duration, now time.Time) bool {
	return now.Add(2 * leafLifetime).After(a.certificate.NotAfter)
}

// Rotate makes the next CA, with an overlap of trust in both directions.
func (a *Authority) Rotate(cluster string, now time.Time) (*Authority, error) {
	next, err := NewAuthority(cluster, a.Bundle(), now)
	if err != nil {
		return nil, err
	}
	template := *next.certificate
	template.SerialNumber = nil
	template.NotAfter = a.certificate.NotAfter
	template.SignatureAlgorithm = x509.UnknownSignatureAlgorithm
	bridge, err := sign(&template, next.key.Public(), a.certificate, a.key)
	next.bridges = append([]*x509.Certificate{bridge}, a.bridges...)
	return next, err
}

// Overlapping reports whether a former CA is still trusted.
func (a *Authority) Overlapping() bool { return len(a.former) > 0 }

// Alone ends the overlap.
func (a *Authority) Alone() *Authority { return &Authority{certificate: a.certificate, key: a.key} }

// Issue makes a leaf with a fresh key, for serving and connecting alike.
func (a *Authority) Issue(names Names, lifetime time.Duration, now time.Time) (Files, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "ray"},
		DNSNames:              names.DNS,
		NotBefore:             now.Add(-min(clockSkew, lifetime/10)),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}
	for _, ip := range names.IPs {
		template.IPAddresses = append(template.IPAddresses, net.ParseIP(ip))
	}
	certificate, err := sign(template, key.Public(), a.certificate, a.key)
	if err != nil {
		return nil, err
	}
	return a.files(certificate, key)
}

func sign(template *x509.Certificate, public crypto.PublicKey, parent *x509.Certificate, key crypto.Signer) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, parent, public, key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}
