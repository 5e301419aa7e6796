// Package client holds the Go client in the packages below it. docs/go.md shows how to use them.
//
// hack/generate-client.sh writes applyconfiguration, clientset, informers and listers. The rest is written by hand.
package client
