package validate

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func (c *checker) faultTolerance() {
	head := rayspec.Head(c.spec)
	if _, set := head.Env("RAY_REDIS_ADDRESS"); set && !rayspec.FaultTolerant(c.cluster) {
		c.Faults.add(envPath(head), "RAY_REDIS_ADDRESS is set but fault tolerance is off: use spec.gcsFaultToleranceOptions.redisAddress")
	}
	const useOptions = "use spec.gcsFaultToleranceOptions.redisUsername"
	if _, set := head.Env("REDIS_USERNAME"); set {
		c.Faults.add(envPath(head), "REDIS_USERNAME is not allowed: "+useOptions)
	}
	if head.Params["redis-username"] != "" {
		c.Faults.add(head.Path.Child("rayStartParams").Key("redis-username"), "is not allowed: "+useOptions)
	}
	if options := c.spec.GcsFaultToleranceOptions; options != nil {
		c.gate(specPath.Child("gcsFaultToleranceOptions", "backend"), options.Backend == rayv1.GcsBackendRocksDB, config.GateEmbeddedStorage)
	}
	c.gate(specPath.Child("historyServerOptions"), c.spec.HistoryServerOptions != nil, config.GateHistoryServer)
}

func envPath(group rayspec.Group) *field.Path {
	return group.Path.Child("template", "spec", "containers").Index(0).Child("env")
}
