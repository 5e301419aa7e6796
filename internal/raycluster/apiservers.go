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

// recheckAPIServers is how long the API servers' addresses are taken to stay the same.
const recheckAPIServers = time.Minute

// apiServers finds the addresses behind the Service "kubernetes", which is what a NetworkPolicy must name.
type apiServers struct {
	live client.Reader

	mutex   sync.Mutex
	known   []netip.AddrPort
	checked time.Time
}

// addresses gives the last ones that could be read. It is empty if the operator may not read them.
func (a *apiServers) addresses(ctx context.Context) []netip.AddrPort {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if time.Since(a.checked) < recheckAPIServers {
		return a.known
	}
	a.checked = time.Now()

	var slice discoveryv1.EndpointSlice
	err := a.live.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}, &slice)
	if err == nil {
		a.known = addressesIn(&slice)
	}
	return a.known
}

func addressesIn(slice *discoveryv1.EndpointSlice) []netip.AddrPort {
	var addresses []netip.AddrPort
	for _, endpoint := range slice.Endpoints {
		for _, text := range endpoint.Addresses {
			address, err := netip.ParseAddr(text)
			if err != nil {
				continue
			}
			for _, port := range slice.Ports {
				if port.Port != nil {
					addresses = append(addresses, netip.AddrPortFrom(address, uint16(*port.Port)))
				}
			}
		}
	}
	slices.SortFunc(addresses, netip.AddrPort.Compare)
	return addresses
}
