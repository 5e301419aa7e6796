package validate

import (
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/boundedyaml"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/packed"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const maxServiceName = 47

// Service lists the faults of a RayService.
func Service(service *rayv1.RayService, cfg *config.Config) Findings {
	return checkService(service, cfg).Faults
}

func checkService(service *rayv1.RayService, cfg *config.Config) Result {
	if service.DecodeError != "" {
		return unreadable(service.DecodeError)
	}

	c := &checker{config: cfg}
	spec := &service.Spec
	c.name(service.Name, maxServiceName)
	if _, valid := rayspec.InitializingTimeout(service); !valid {
		c.Faults.add(annotationPath(rayv1.AnnotationInitializingTimeout),
			"must be a positive duration, such as 30m, or a number of seconds")
	}
	oneOf(c, annotationPath(rayv1.AnnotationCodeRollout), service.Annotations[rayv1.AnnotationCodeRollout],
		rayv1.CodeRolloutInPlace, rayv1.CodeRolloutNewCluster)
	c.serveConfig(spec)
	c.servePorts(spec)
	if ptr.Deref(spec.RayClusterDeletionDelaySeconds, 0) < 0 {
		c.Faults.add(specPath.Child("rayClusterDeletionDelaySeconds"), isNegative)
	}
	if spec.ServeService != nil {
		c.serviceType(specPath.Child("serveService", "spec", "type"), spec.ServeService.Spec.Type)
	}
	c.clusterOfService(service)
	c.serviceUpgrade(spec)
	c.failover(service)
	c.copiedService(spec)
	if len(c.Faults) == 0 {
		c.serviceRecords(service)
	}
	return c.Result
}

func (c *checker) serveConfig(spec *rayv1.RayServiceSpec) {
	path := specPath.Child("serveConfigV2")
	text, err := rayspec.ServeConfig(spec)
	if errors.Is(err, boundedyaml.ErrTooLarge) {
		c.Faults.add(path, "%v: "+moveDataOut, err)
		return
	}
	if err != nil {
		c.Faults.add(path, "%v: write it as in `applications: [{import_path: module:app}]`", err)
		return
	}

	// A short config always fits, and need not be compressed to find that out.
	mayBeTooLong := len(text) > packed.MaxConfig/2
	if mayBeTooLong && len(packed.Pack(text)) > packed.MaxConfig {
		c.Faults.add(path, "takes more than %d KiB even when compressed: "+moveDataOut, packed.MaxConfig>>10)
	}
}

func (c *checker) clusterOfService(service *rayv1.RayService) {
	path := specPath.Child("rayClusterConfig")
	cluster := service.Spec.RayClusterConfig
	cluster.UpgradeStrategy = nil // the service does not pass it on to its clusters
	meta := service.ObjectMeta.DeepCopy()
	metav1.SetMetaDataAnnotation(meta, rayv1.AnnotationServePorts, rayspec.WantedServePorts(&service.Spec).String())
	c.embedded(path, rayv1.KindRayService, &cluster, meta)
	c.erasures(path, &service.Spec.RayClusterConfig, service.Spec.ManagedBy, service.Annotations)

	if headService := cluster.HeadGroupSpec.HeadService; headService != nil && headService.Name != "" {
		c.Faults.add(path.Child("headGroupSpec", "headService", "metadata", "name"),
			"cannot be set, because two clusters run side by side in an upgrade: remove it")
	}
}

func (c *checker) serviceUpgrade(spec *rayv1.RayServiceSpec) {
	strategy := spec.UpgradeStrategy
	if strategy == nil {
		return
	}

	path := specPath.Child("upgradeStrategy")
	oneOf(c, path.Child("type"), ptr.Deref(strategy.Type, ""),
		rayv1.ServiceUpgradeNewCluster, rayv1.ServiceUpgradeIncremental, rayv1.ServiceUpgradeNone)
	if ptr.Deref(strategy.ProgressDeadlineSeconds, 1) < 1 {
		c.Faults.add(path.Child("progressDeadlineSeconds"), isBelowOne)
	}
	if rayspec.ServiceUpgrade(spec, c.config) != rayv1.ServiceUpgradeIncremental {
		return
	}

	if !rayspec.Autoscaling(&spec.RayClusterConfig) {
		c.Faults.add(specPath.Child("rayClusterConfig", "enableInTreeAutoscaling"),
			"must be true for an incremental upgrade, which grows the new cluster step by step")
	}
	c.incrementalOptions(path.Child("clusterUpgradeOptions"), strategy.ClusterUpgradeOptions)
}

func (c *checker) incrementalOptions(path *field.Path, options *rayv1.ClusterUpgradeOptions) {
	if options == nil {
		c.Faults.add(path, "is missing: add stepSizePercent, intervalSeconds and gatewayClassName")
		return
	}

	surge := ptr.Deref(options.MaxSurgePercent, 100)
	if surge < 0 || surge > 100 {
		c.Faults.add(path.Child("maxSurgePercent"), "must be between 0 and 100")
	}
	largestStep := min(max(surge, 0), 100)
	if step := options.StepSizePercent; step == nil || *step < 0 || *step > largestStep {
		c.Faults.add(path.Child("stepSizePercent"), "must be set, to a number between 0 and maxSurgePercent")
	}
	if ptr.Deref(options.IntervalSeconds, 0) < 1 {
		c.Faults.add(path.Child("intervalSeconds"), isBelowOne)
	}

	if options.GatewayClassName == "" && options.Gateway == nil {
		c.Faults.add(path.Child("gatewayClassName"), "is empty: name a GatewayClass here, or an existing Gateway in gateway")
	}
	for i, host := range options.Hostnames {
		if !isDNSSubdomain(strings.TrimPrefix(host, "*.")) {
			c.Faults.add(path.Child("hostnames").Index(i), invalidHost, host)
		}
	}
}
