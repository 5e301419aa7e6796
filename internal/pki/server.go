package pki

import (
	"crypto/tls"
	"time"
)

// ownCertificateLifetime outlasts any pod, because a certificate that is made at start is never renewed.
const ownCertificateLifetime = 5 * 365 * 24 * time.Hour

// OwnCertificate is for one of Heliostat's servers that was given none. Its authority is thrown away.
func OwnCertificate(program string, names []string) (tls.Certificate, error) {
	now := time.Now()
	authority, err := NewAuthority(program, nil, now)
	if err != nil {
		return tls.Certificate{}, err
	}

	files, err := authority.Issue(Names{DNS: names, IPs: []string{"127.0.0.1"}}, ownCertificateLifetime, now)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(files[CertificateFile], files[KeyFile])
}
