package rayspec

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// The names by which templates and Services declare Serve's ports, and Serve's defaults.
const (
	ServePortName     = "serve"
	ServeGRPCPortName = "serve-grpc"

	DefaultServePort     = 8000
	defaultServeGRPCPort = 9000
)

// ServePorts are where Serve's proxies listen. They are the same on every node, and Serve cannot move them once it
// runs. A RayService stores them on each cluster that it makes, so fields may only be added.
type ServePorts struct {
	HTTP int32 `json:"http"`
	// GRPC is 0 if Serve has no gRPC proxy.
	GRPC int32 `json:"grpc,omitempty"`
}

// String is the value of the cluster's annotation.
func (p ServePorts) String() string {
	text, _ := json.Marshal(p) // plain numbers cannot fail
	return string(text)
}

// RecordedServePorts reads a cluster's annotation. A cluster that KubeRay or an earlier release made has none.
func RecordedServePorts(cluster *rayv1.RayCluster) (ServePorts, bool) {
	recorded := cluster.Annotations[rayv1.AnnotationServePorts]
	if recorded == "" {
		return ServePorts{}, false
	}
	var ports ServePorts
	err := json.Unmarshal([]byte(recorded), &ports)
	return ports, err == nil && ports.HTTP > 0
}

// ServePortsOf are a cluster's ports. They are not known for a service's cluster that has no record of them: its
// Serve was given a config that took no notice of the templates.
func ServePortsOf(cluster *rayv1.RayCluster) (ports ServePorts, known bool) {
	if recorded, found := RecordedServePorts(cluster); found {
		return recorded, true
	}
	if cluster.Labels[rayv1.LabelOriginKind] == rayv1.KindRayService {
		return ServePorts{}, false
	}
	return ServePorts{
		HTTP: cmp.Or(declaredByAnyGroup(&cluster.Spec, ServePortName), DefaultServePort),
		GRPC: declaredByAnyGroup(&cluster.Spec, ServeGRPCPortName),
	}, true
}

// WantedServePorts are the ports of a service's next cluster: as Serve's config states them, or else as the head or
// any worker group declares them.
func WantedServePorts(spec *rayv1.RayServiceSpec) ServePorts {
	serveConfig, _ := ServeConfig(spec) // the validator reports a config that cannot be read
	stated := readProxyOptions(serveConfig)

	declared := declaredByAnyGroup(&spec.RayClusterConfig, ServePortName)
	if ServeServiceTarget(spec) == DefaultServePort {
		declared = 0 // the Service that takes the requests expects Serve where it is by default
	}
	ports := ServePorts{HTTP: cmp.Or(stated.HTTP.number(), declared, DefaultServePort)}

	if len(stated.GRPC.Servicers) > 0 {
		declared := declaredByAnyGroup(&spec.RayClusterConfig, ServeGRPCPortName)
		ports.GRPC = cmp.Or(stated.GRPC.number(), declared, defaultServeGRPCPort)
	}
	return ports
}

// ServeServiceTarget is the number of the targetPort that serveService gives the port named serve, or 0.
func ServeServiceTarget(spec *rayv1.RayServiceSpec) int32 {
	if spec.ServeService == nil {
		return 0
	}
	for _, port := range spec.ServeService.Spec.Ports {
		if port.Name == ServePortName {
			return port.TargetPort.IntVal
		}
	}
	return 0
}

// declaredByAnyGroup is the first container port of that name, or 0. A port that a sidecar declares too is that of a
// proxy in front of Serve, and so does not count.
func declaredByAnyGroup(spec *rayv1.RayClusterSpec, name string) int32 {
	for _, group := range Groups(spec) {
		if number, declared := group.DeclaredPort(name); declared && !group.SidecarDeclares(number) {
			return number
		}
	}
	return 0
}

// proxyOptions is the part of a Serve config that says where the proxies listen.
type proxyOptions struct {
	HTTP listenerOptions `json:"http_options"`
	GRPC listenerOptions `json:"grpc_options"`
}

type listenerOptions struct {
	Host      string          `json:"host"`
	Port      json.RawMessage `json:"port"`
	Servicers []any           `json:"grpc_servicer_functions"`
}

// readProxyOptions leaves out whatever has the wrong type, which is for Serve to refuse.
func readProxyOptions(serveConfig string) proxyOptions {
	var options proxyOptions
	_ = json.Unmarshal([]byte(serveConfig), &options)
	return options
}

// number is 0 if no port is stated. Serve also takes a number in quotes.
func (o listenerOptions) number() int32 {
	number, err := strconv.ParseUint(strings.Trim(string(o.Port), `"`), 10, 16)
	if err != nil {
		return 0
	}
	return int32(number)
}

// WithServePorts makes a Serve config listen on the ports. A config that does so already is returned as it is.
func WithServePorts(serveConfig string, ports ServePorts) string {
	stated := readProxyOptions(serveConfig)
	if cmp.Or(stated.HTTP.number(), DefaultServePort) != ports.HTTP {
		serveConfig = withOption(serveConfig, "http_options", "port", ports.HTTP)
	}
	if ports.GRPC != 0 && cmp.Or(stated.GRPC.number(), defaultServeGRPCPort) != ports.GRPC {
		serveConfig = withOption(serveConfig, "grpc_options", "port", ports.GRPC)
	}
	return serveConfig
}

// withOption sets one key in a section of a Serve config. It leaves an empty or a malformed config as it is.
func withOption(serveConfig, section, key string, value any) string {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(serveConfig), &fields); err != nil || fields == nil {
		return serveConfig
	}
	var options map[string]json.RawMessage
	if given, found := fields[section]; found && json.Unmarshal(given, &options) != nil {
		return serveConfig
	}
	if options == nil {
		options = map[string]json.RawMessage{}
	}

	// Every part was JSON, so none of these can fail.
	options[key], _ = json.Marshal(value)
	fields[section], _ = json.Marshal(options)
	text, _ := json.Marshal(fields)
	return string(text)
}
