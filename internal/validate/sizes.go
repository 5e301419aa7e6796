package validate

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/validation"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/packed"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	// maxRecords leaves a little of a cluster's annotations to the operator's short ones.
	maxRecords = validation.TotalAnnotationSizeLimitB - 2<<10
	// maxCopied bounds a name that is copied into a job's status. Ray puts a job's id into a file's name.
	maxCopied = 1024

	moveDataOut = "move its data into a file that the application reads"
)

// serviceRecords checks that a service's cluster has room for the service's annotations, config and blueprint.
func (c *checker) serviceRecords(service *rayv1.RayService) {
	serveConfig, _ := rayspec.ServeConfig(&service.Spec) // the caller has found no fault in it
	cluster := desired.ServiceBuilder{Service: service, Config: c.config}.Cluster("")
	plain := len(rayspec.StoredCodeList(serveConfig))
	for key, value := range cluster.Annotations {
		plain += len(key) + len(value)
	}

	blueprint := func(spec *rayv1.RayClusterSpec) string {
		text, _ := json.Marshal([]any{cluster.Labels, cluster.Annotations, spec}) // all was decoded from JSON
		return string(text)
	}
	// Short texts always fit, and need not be compressed to find that out.
	if plain+len(serveConfig)+len(blueprint(&cluster.Spec)) < maxRecords/2 {
		return
	}

	size := plain + len(packed.Pack(serveConfig)) + len(packed.Pack(blueprint(desired.Abridged(&cluster.Spec))))
	if size > maxRecords {
		c.Faults.add(specPath, "needs %d KiB of a cluster's annotations, which hold %d: shorten metadata.annotations, "+
			"spec.serveConfigV2, or what spec.rayClusterConfig has besides its pods' specs", size>>10, maxRecords>>10)
	}
}

// copiedNames checks the names that a job's status repeats.
func (c jobChecker) copiedNames() {
	const tooLong = "is longer than 1,024 bytes: shorten it"
	if len(c.job.JobID) > maxCopied {
		c.fault("jobId", tooLong)
	}
	if len(c.job.ClusterSelector[rayv1.LabelCluster]) > maxCopied {
		c.fault("clusterSelector", tooLong)
	}
}
