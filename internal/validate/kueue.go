package validate

import (
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// underKueue reports whether the cluster, or the object that it belongs to, is in one of Kueue's queues.
func (c *checker) underKueue() bool {
	return c.cluster.Labels[rayspec.KueueQueueLabel] != "" || rayspec.AdmittedByKueue(c.spec)
}

// kueue warns of what Kueue's admission erases, and of pods that it reserves no quota for.
func (c *checker) kueue() {
	if !c.underKueue() {
		return
	}

	// A cron job writes the drain annotation into its jobs by itself.
	_, madeByCronJob := c.cluster.Labels[rayv1.LabelCronJob]
	for _, group := range rayspec.Workers(c.spec) {
		_, annotated := group.AnnotatedDrain()
		if group.DrainSeconds() > 0 && !annotated && !madeByCronJob {
			c.Warnings.add(group.Path.Child("drainTimeoutSeconds"),
				"is lost if Kueue admits or evicts the object while the operator is down: "+
					"give the group's template the annotation %s: \"%d\" instead",
				rayv1.AnnotationDrainTimeout, group.DrainSeconds())
		}
		c.replicasBelowMinimum(group, "Kueue reserves quota for replicas alone")
	}
}

// replicasBelowMinimum is for neighbours that read replicas as it is written, where the operator raises it.
func (c *checker) replicasBelowMinimum(group rayspec.Group, consequence string) {
	wanted := group.WantedReplicas()
	if int(ptr.Deref(group.Worker.Replicas, 0)) < wanted {
		c.Warnings.add(group.Path.Child("replicas"), "is below minReplicas, and %s: set it to %d", consequence, wanted)
	}
}

func drainAnnotationPath(group rayspec.Group) *field.Path {
	return group.Path.Child("template", "metadata", "annotations").Key(rayv1.AnnotationDrainTimeout)
}

// drainAnnotation checks the form of drainTimeoutSeconds that survives Kueue.
func (c *checker) drainAnnotation(group rayspec.Group) {
	if _, isSet := group.Template.Annotations[rayv1.AnnotationDrainTimeout]; !isSet {
		return
	}

	path := drainAnnotationPath(group)
	seconds, valid := group.AnnotatedDrain()
	switch {
	case group.IsHead():
		c.Warnings.add(path, "has no effect, because only workers drain: move it to a worker group's template")
	case !valid:
		c.Faults.add(path, `must be a whole number of seconds that is 0 or more, such as "600"`)
	case ptr.Deref(group.Worker.DrainTimeoutSeconds, seconds) != seconds:
		c.Warnings.add(group.Path.Child("drainTimeoutSeconds"),
			"is overridden by the template's annotation %s: remove it", rayv1.AnnotationDrainTimeout)
	}
}
