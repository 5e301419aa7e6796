package demand

import (
	"fmt"
	"math"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// ownerKind is the kind of what has made or taken the cluster, or is empty.
func (j *judge) ownerKind() string {
	if owner := metav1.GetControllerOf(j.Cluster); owner != nil {
		return owner.Kind
	}
	return ""
}

// warmPool names the RayClusterPool that has made the cluster, or is empty.
func (j *judge) warmPool() string { return j.Cluster.Labels[rayv1.LabelPool] }

// specPlace says where the user writes the cluster's groups.
func (j *judge) specPlace() string {
	if name := j.warmPool(); name != "" {
		return "spec.rayClusterSpec of RayClusterPool " + name
	}
	switch j.ownerKind() {
	case rayv1.KindRayJob:
		return "the job's spec.rayClusterSpec"
	case rayv1.KindRayService:
		return "the service's spec.rayClusterConfig"
	}
	return "the cluster's spec"
}

// inPlace ends a sentence about an edit to the groups. An edit to a job does not reach the cluster that it has made.
func (j *judge) inPlace() string {
	if j.ownerKind() == rayv1.KindRayJob {
		return "in " + j.specPlace() + ", and submit the job again"
	}
	return "in " + j.specPlace()
}

// cureByGrowth says how to give a group more pods.
func (j *judge) cureByGrowth(p pool) string {
	if p.group.Suspended() {
		return fmt.Sprintf("Set suspend to false for %s %s.", p, j.inPlace())
	}

	_, most := p.group.Bounds()
	field := "maxReplicas"
	flags := fmt.Sprintf("--max-replicas %d", most+1)
	if !j.autoscales() {
		next := p.group.WantedReplicas() + 1
		field = "replicas"
		flags = fmt.Sprintf("--replicas %d", next)
		if next > most {
			field = "replicas and maxReplicas"
			flags += fmt.Sprintf(" --max-replicas %d", next)
		}
	}

	// A service's next cluster would lose the change, and Kueue has admitted a cluster at its present size.
	if j.ownerKind() == rayv1.KindRayService || rayspec.AdmittedByKueue(&j.Cluster.Spec) {
		return fmt.Sprintf("Raise %s of %s %s.", field, p, j.inPlace())
	}
	const format = "Raise the group's %s, as in `kubectl ray scale cluster %s -n %s --worker-group %s %s`."
	cure := fmt.Sprintf(format, field, j.Cluster.Name, j.Cluster.Namespace, p.group.Name, flags)
	if j.ownerKind() == rayv1.KindRayJob {
		cure += " That lasts for this attempt of the job."
	}
	if j.warmPool() != "" {
		cure += " For later jobs, raise it in " + j.specPlace() + "."
	}
	return cure
}

// cureByNewGroup says how to get a node that holds a bundle.
func (j *judge) cureByNewGroup(d ray.Demand, bundle ray.Bundle) string {
	flags, complete := workerFlags(bundle.Resources)

	var add string
	switch {
	case !complete:
		add = "Declare that in the resources of a worker group " + j.inPlace()
	case j.ownerKind() == rayv1.KindRayService || j.warmPool() != "":
		add = "Add a worker group with such nodes " + j.inPlace()
	case j.ownerKind() == rayv1.KindRayJob:
		add = fmt.Sprintf("Submit the job again with such workers (`%s`, or %s)", flags, j.specPlace())
	default:
		const format = "Add a group with such nodes, as in `kubectl ray create workergroup NAME --ray-cluster %s -n %s %s`"
		add = fmt.Sprintf(format, j.Cluster.Name, j.Cluster.Namespace, flags)
	}
	return fmt.Sprintf("%s. Or ask for less in %s.", add, placeOfRequest(d))
}

func (j *judge) cureByLabels() string {
	return "Correct the label_selector. Or set those labels on a worker group " + j.inPlace() + "."
}

func placeOfRequest(d ray.Demand) string {
	switch {
	case d.IsGroup():
		return "the placement group's bundles"
	case d.Kind == ray.KindReplica:
		return "the deployment's ray_actor_options"
	case d.Kind == ray.KindEntrypoint:
		return "the entrypoint's resources"
	}
	return "@ray.remote or .options()"
}

// workerFlags are the plugin's flags for a node with some resources. They are not complete if a resource has no flag.
func workerFlags(resources ray.Resources) (text string, complete bool) {
	var flags []string
	if cpus, wanted := resources["CPU"]; wanted {
		flags = append(flags, fmt.Sprintf("--worker-cpu %.0f", math.Ceil(cpus)))
	}
	if gpus, wanted := resources["GPU"]; wanted {
		flags = append(flags, fmt.Sprintf("--worker-gpu %.0f", math.Ceil(gpus)))
	}
	if bytes, wanted := resources["memory"]; wanted {
		flags = append(flags, fmt.Sprintf("--worker-memory %.0fGi", math.Ceil(bytes/(1<<30))))
	}
	return strings.Join(flags, " "), len(flags) == len(resources)
}
