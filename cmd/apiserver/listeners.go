package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/certwatcher"

	"github.com/heliostat/heliostat/internal/apiserver"
	"github.com/heliostat/heliostat/internal/pki"
)

// listener is an open port. Each speaks both HTTP and gRPC: there are two of a kind because clients expect two.
type listener struct {
	net.Listener
	flag    string
	handler http.Handler
}

// listenWithTLS opens the ports for callers who have a token.
func listenWithTLS(ctx context.Context, s settings, options apiserver.Options) ([]listener, error) {
	if s.address == "" && s.rpcAddress == "" {
		return nil, nil
	}

	callers, err := apiserver.BearerTokens(options.Kubernetes)
	if err != nil {
		return nil, err
	}
	options.Callers = callers
	handler, err := apiserver.New(options)
	if err != nil {
		return nil, err
	}
	config, err := tlsConfig(ctx, s)
	if err != nil {
		return nil, err
	}

	listeners, err := listen(handler, map[string]string{"--httpPortFlag": s.address, "--rpcPortFlag": s.rpcAddress})
	for i := range listeners {
		listeners[i].Listener = tls.NewListener(listeners[i].Listener, config)
	}
	return listeners, err
}

// listenPlainly opens the ports for callers who have none, if the flags ask for that.
func listenPlainly(s settings, options apiserver.Options) ([]listener, error) {
	if s.plainAddress == "" && s.plainRPCAddress == "" {
		return nil, nil
	}
	if s.plainNamespaces == "" {
		return nil, errors.New("--plain-namespaces is empty: list the namespaces that callers with no token may use")
	}

	handler, err := apiserver.NewPlain(options, s.plainTokenFile, strings.Split(s.plainNamespaces, ","))
	if err != nil {
		return nil, fmt.Errorf("--plain-namespaces and --plain-token-file: %w", err)
	}
	slog.Warn("The plain listener checks no caller and encrypts nothing. Whoever can reach it can run any code in its "+
		"namespaces, and read their Secrets. Keep it behind a NetworkPolicy, and make sure that your network enforces those",
		"namespaces", s.plainNamespaces)
	return listen(handler, map[string]string{"--plain-http-address": s.plainAddress, "--plain-rpc-address": s.plainRPCAddress})
}

// listen takes addresses by the flags that gave them, and passes over the empty ones.
func listen(handler http.Handler, addresses map[string]string) ([]listener, error) {
	var listeners []listener
	for _, flag := range slices.Sorted(maps.Keys(addresses)) {
		if addresses[flag] == "" {
			continue
		}
		port, err := net.Listen("tcp", addresses[flag])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		listeners = append(listeners, listener{Listener: port, flag: flag, handler: handler})
	}
	return listeners, nil
}

// tlsConfig serves the certificate that the flags name, or else one that is made now.
func tlsConfig(ctx context.Context, s settings) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}
	if s.certificateFile == "" {
		pair, err := pki.OwnCertificate("apiserver", strings.Split(s.tlsNames, ","))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
		return config, nil
	}

	watcher, err := certwatcher.New(s.certificateFile, s.keyFile)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert-file and --tls-key-file: %w", err)
	}
	go func() { _ = watcher.Start(ctx) }()
	config.GetCertificate = watcher.GetCertificate
	return config, nil
}
