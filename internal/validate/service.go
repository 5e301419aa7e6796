package validate

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/packed"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	maxServiceName = 47
	// maxPackedConfig leaves half of an object's 256 KiB of annotations to the rest.
	maxPackedConfig = 128 << 10
)

// Service lists the faults of a RayService.
func Service(service *rayv1.RayService, cfg *config.Config) Findings {
	return judgeService(service, cfg).Faults
}

func judgeService(service *rayv1.RayService, cfg *config.Config) Verdict {
	c, spec := &checker{config: cfg}, &service.Spec
	if !c.readable(service.DecodeError) {
		return c.Verdict
	}
	c.name(service.Name, maxServiceName)
	if _, valid := rayspec.InitializingTimeout(service); !valid {
		c.Faults.add(annotationPath(rayv1.AnnotationInitializingTimeout), "must be a positive duration, such as 30m, or a number of seconds")
	}
	if text, err := rayspec.ServeConfig(spec); err != nil {
		c.Faults.add(specPath.Child("serveConfigV2"), "%v: write it as in `applications: [{import_path: module:app}]`", err)
	} else if len(text) > maxPackedConfig/2 && len(packed.Pack(text)) > maxPackedConfig {
		c.Faults.add(specPath.Child("serveConfigV2"), "takes more than %d KiB even when compressed: move its data into a file that the application reads", maxPackedConfig>>10)
	}
	if ptr.Deref(spec.RayClusterDeletionDelaySeconds, 0) < 0 {
		c.Faults.add(specPath.Child("rayClusterDeletionDelaySeconds"), "is negative: use 0 or more")
	}
	if spec.ServeService != nil {
		oneOf(c, specPath.Child("serveService", "spec", "type"), spec.ServeService.Spec.Type, corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer)
	}
	cluster, at := spec.RayClusterConfig, specPath.Child("rayClusterConfig")
	cluster.UpgradeStrategy = nil // it is not passed on
	c.embedded(at, rayv1.KindRayService, &cluster, service.Annotations)
	if own := cluster.HeadGroupSpec.HeadService; own != nil && own.Name != "" {
		c.Faults.add(at.Child("headGroupSpec", "headService", "metadata", "name"), "cannot be set, because two clusters run side by side in an upgrade: remove it")
	}
	if spec.UpgradeStrategy != nil {
		c.serviceUpgrade(spec)
	}
	return c.Verdict
}

func (c *checker) serviceUpgrade(spec *rayv1.RayServiceSpec) {
	strategy, at := spec.UpgradeStrategy, specPath.Child("upgradeStrategy")
	oneOf(c, at.Child("type"), ptr.Deref(strategy.Type, ""), rayv1.ServiceUpgradeNewCluster, rayv1.ServiceUpgradeIncremental, rayv1.ServiceUpgradeNone)
	if ptr.Deref(strategy.ProgressDeadlineSeconds, 1) < 1 {
		c.Faults.add(at.Child("progressDeadlineSeconds"), "must be 1 or more")
	}
	if rayspec.ServiceUpgrade(spec, c.config) != rayv1.ServiceUpgradeIncremental {
		return
	}
	if !rayspec.Autoscaling(&spec.RayClusterConfig) {
		c.Faults.add(specPath.Child("rayClusterConfig", "enableInTreeAutoscaling"), "must be true for an incremental upgrade, which grows the new cluster step by step")
	}
	options, at := strategy.ClusterUpgradeOptions, at.Child("clusterUpgradeOptions")
	if options == nil {
		c.Faults.add(at, "is missing: add stepSizePercent, intervalSeconds and gatewayClassName")
		return
	}
	surge, step := ptr.Deref(options.MaxSurgePercent, 100), ptr.Deref(options.StepSizePercent, -1)
	if surge < 0 || surge > 100 {
		c.Faults.add(at.Child("maxSurgePercent"), "must be at most 100, and not negative")
	}
	if step < 0 || step > min(max(surge, 0), 100) {
		c.Faults.add(at.Child("stepSizePercent"), "must be set, at most maxSurgePercent, and not negative")
	}
	if ptr.Deref(options.IntervalSeconds, 0) < 1 {
		c.Faults.add(at.Child("intervalSeconds"), "must be 1 or more")
	}
	if options.GatewayClassName == "" && options.Gateway == nil {
		c.Faults.add(at.Child("gatewayClassName"), "is empty: name a GatewayClass, or an existing Gateway in gateway")
	}
	for i, host := range options.Hostnames {
		if len(validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*."))) > 0 {
			c.Faults.add(at.Child("hostnames").Index(i), "%q is no host name: write it in lower case, with no scheme or port", host)
		}
	}
}
