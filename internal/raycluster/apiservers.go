package raycluster

import (
	"context"
	"net/netip"
	"slices"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/recent"
)

// recheckAPIServers is how long the API servers' addresses are taken to stay the same.
const recheckAPIServers = time.Minute

// apiServers finds the addresses behind the Service "kubernetes", which is what a NetworkPolicy must name.
type apiServers struct {
	live  client.Reader
	known recent.Answer[[]netip.AddrPort]
}

// addresses gives the last ones that could be read. It is empty if the operator may not read them.
func (a *apiServers) addresses(ctx context.Context) []netip.AddrPort {
	// Once the context has ended, no policy can be written either.
	addresses, _ := a.known.Get(ctx, func(last []netip.AddrPort) ([]netip.AddrPort, time.Duration) {
		var slice discoveryv1.EndpointSlice
		err := a.live.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}, &slice)
		if err != nil {
			return last, recheckAPIServers
		}
		return addressesIn(&slice), recheckAPIServers
	})
	return addresses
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
