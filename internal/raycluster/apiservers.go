package raycluster

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// RecheckAPIServers is how long the API servers' addresses are taken to stay the same.
const RecheckAPIServers = time.Minute

// APIServers finds the addresses behind the Service "kubernetes", which is what a NetworkPolicy must name.
type APIServers struct {
	Live client.Reader

	mutex   sync.Mutex
	known   []netip.AddrPort
	checked time.Time
}

// Addresses gives the last ones that could be read. It is empty if the operator may not read them.
func (a *APIServers) Addresses(ctx context.Context) []netip.AddrPort {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if time.Since(a.checked) < RecheckAPIServers {
		return a.known
	}
	a.checked = time.Now()
	var slice discoveryv1.EndpointSlice
	if a.Live.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}, &slice) != nil {
		return a.known
	}
	a.known = nil
	for _, endpoint := range slice.Endpoints {
		for _, text := range endpoint.Addresses {
			for _, port := range slice.Ports {
				if address, err := netip.ParseAddr(text); err == nil && port.Port != nil {
					a.known = append(a.known, netip.AddrPortFrom(address, uint16(*port.Port)))
				}
			}
		}
	}
	slices.SortFunc(a.known, netip.AddrPort.Compare)
	return a.known
}
