package validate

import (
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// gang warns of what the cluster's batch scheduler would ignore, or wait for.
func (c *checker) gang() {
	builder := desired.Builder{Cluster: c.cluster, Config: c.config}
	switch builder.Scheduler() {
	case config.Volcano:
		c.volcanoTier()
	case config.KAI:
		for _, group := range rayspec.Workers(c.spec) {
			c.replicasBelowMinimum(group, "KAI schedules none of the cluster's pods while that is so")
		}
	case config.YuniKorn:
		if builder.SizesTaskGroups() {
			c.yuniKornSizes()
		}
	}
}

func (c *checker) volcanoTier() {
	tier, isSet := c.cluster.Labels[desired.VolcanoHighestTier]
	if !isSet {
		return
	}

	if _, err := strconv.ParseInt(tier, 10, 32); err != nil {
		path := field.NewPath("metadata", "labels").Key(desired.VolcanoHighestTier)
		c.Warnings.add(path, "is ignored: write it as a whole number")
	}
}

// yuniKornSizes warns where the gang is larger than KubeRay's, which counts minReplicas even without the autoscaler.
func (c *checker) yuniKornSizes() {
	if rayspec.Autoscaling(c.spec) {
		return
	}

	for _, group := range rayspec.Workers(c.spec) {
		least, _ := group.Bounds()
		wanted := group.WantedReplicas()
		if least > 0 && least < wanted {
			c.Warnings.add(group.Path.Child("minReplicas"),
				"does not size the gang without the autoscaler, so YuniKorn waits for all %d replicas: set it to %d, "+
					"or describe a smaller gang in the annotation %s", wanted, wanted, desired.YuniKornTaskGroups)
		}
	}
}
