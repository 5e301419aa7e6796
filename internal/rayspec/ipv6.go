package rayspec

import (
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
)

// ParamDashboardHost is the flag with the address that the dashboard listens on.
const ParamDashboardHost = "dashboard-host"

// AnyIPv4 is what manifests write for "every address", though it leaves out those of IPv6.
const AnyIPv4 = "0.0.0.0"

// ListensOnIPv6 reports whether a cluster's servers must be told to listen on IPv6, and can be.
func ListensOnIPv6(spec *rayv1.RayClusterSpec, cfg *config.Config) bool {
	return cfg.IPv6 && !EffectiveVersion(spec).Lacks(IPv6)
}

// MeansEveryAddress reports whether a host is left out, or is written as AnyIPv4.
func MeansEveryAddress(host string) bool { return host == "" || strings.Trim(host, `"'`) == AnyIPv4 }

// WithIPv6Host makes a Serve config take HTTP over both families, unless it names one address.
func WithIPv6Host(serveConfig string) string {
	if !MeansEveryAddress(readProxyOptions(serveConfig).HTTP.Host) {
		return serveConfig
	}
	return withOption(serveConfig, "http_options", "host", "::")
}
