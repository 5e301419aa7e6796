// Package tlsrelay lets a gRPC client without certificates reach a server that demands mutual TLS.
package tlsrelay

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/heliostat/heliostat/internal/pki"
)

const (
	// handshakeRecord is the first byte that a TLS client sends.
	handshakeRecord = 0x16
	// setupPatience bounds a connection until both sides are ready.
	setupPatience = 30 * time.Second
)

// ClientConfig presents the certificate in a Secret's files, and trusts only the CAs there.
func ClientConfig(files pki.Files) (*tls.Config, error) {
	certificate, err := tls.X509KeyPair(files[pki.CertificateFile], files[pki.KeyFile])
	if err != nil {
		return nil, err
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(files[pki.TrustFile]) {
		return nil, errors.New(pki.TrustFile + " holds no certificate")
	}

	return &tls.Config{
		// Certificates would be held back if the server named other CAs than its issuer, as it may in a rotation.
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &certificate, nil },
		RootCAs:              authorities,
		ServerName:           "localhost", // every pod's certificate has this name
		NextProtos:           []string{"h2"},
	}, nil
}

// Relay wraps its clients' connections in TLS. A client that speaks TLS itself is passed through.
type Relay struct {
	// Server is the address to connect to.
	Server string
	// Config is asked for each connection, since certificates are renewed.
	Config func(context.Context) (*tls.Config, error)
	// Report is told why a connection could not be made.
	Report func(error)
}

// Serve runs until its context ends, and then closes the listener and every connection.
func (r Relay) Serve(ctx context.Context, listener net.Listener) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		near, err := listener.Accept()
		if err != nil {
			if ctx.Err() == nil {
				r.Report(err)
			}
			return
		}

		go func() {
			if err := r.carry(ctx, near); err != nil && ctx.Err() == nil {
				r.Report(err)
			}
		}()
	}
}

// carry ends when either side hangs up. gRPC has no use for a connection that is half closed.
func (r Relay) carry(ctx context.Context, near net.Conn) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = near.Close() })

	first := make([]byte, 1)
	if read, _ := near.Read(first); read == 0 {
		return nil // the client only looked whether the port is open
	}
	far, err := r.dial(ctx, first[0])
	if err != nil {
		return err
	}
	defer far.Close()
	if _, err := far.Write(first); err != nil {
		return err
	}

	go func() {
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
	return nil
}

func (r Relay) dial(ctx context.Context, firstByte byte) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, setupPatience)
	defer cancel()
	if firstByte == handshakeRecord {
		return new(net.Dialer).DialContext(ctx, "tcp", r.Server)
	}

	config, err := r.Config(ctx)
	if err != nil {
		return nil, err
	}
	far, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", r.Server)
	if err != nil {
		return nil, fmt.Errorf("the TLS connection failed: %w", err)
	}
	return far, nil
}
