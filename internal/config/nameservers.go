package config

import (
	"net/netip"
	"os"
	"strings"
)

// ReadNameservers lists the servers of a resolv.conf that other pods could reach too.
// It is empty if there is no such file.
func ReadNameservers(path string) []netip.Addr {
	text, _ := os.ReadFile(path)

	var servers []netip.Addr
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		if len(words) < 2 || words[0] != "nameserver" {
			continue
		}
		address, err := netip.ParseAddr(words[1])
		if err == nil && !address.IsLoopback() {
			servers = append(servers, address.WithZone(""))
		}
	}
	return servers
}
