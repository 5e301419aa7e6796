package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/owner"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// resourceFlags are named without their head- or worker-.
var resourceFlags = map[string]corev1.ResourceName{
	"cpu":               corev1.ResourceCPU,
	"memory":            corev1.ResourceMemory,
	"gpu":               "nvidia.com/gpu",
	"tpu":               rayspec.ResourceTPU,
	"ephemeral-storage": corev1.ResourceEphemeralStorage,
}

// reshaping copies into a service's cluster what the given flags would make of a new one.
type reshaping struct {
	service *rayv1.RayService
	cluster *rayv1.RayClusterSpec
	shape   *clusterShape
	fresh   *rayv1.RayClusterSpec
	flags   *pflag.FlagSet
}

// reshape leaves alone whatever no given flag is about. fresh is the cluster that the shape describes.
func reshape(service *rayv1.RayService, shape *clusterShape, fresh *rayv1.RayClusterSpec, flags *pflag.FlagSet) error {
	r := reshaping{service: service, cluster: &service.Spec.RayClusterConfig, shape: shape, fresh: fresh, flags: flags}
	var faults []error
	flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed {
			return
		}
		if err := r.apply(flag.Name); err != nil {
			faults = append(faults, fmt.Errorf("--%s %w", flag.Name, err))
		}
	})
	return errors.Join(faults...)
}

func (r reshaping) apply(flag string) error {
	switch flag {
	case "image", "ray-version":
		r.setImage()
	case "service-account":
		for _, group := range rayspec.Groups(r.cluster) {
			group.Template.Spec.ServiceAccountName = *r.shape.ServiceAccount
		}
	case "no-cpu-limits":
		r.setCPULimits()
	case "autoscaler":
		r.setAutoscaler()
	case "tls":
		r.setTLS()
	case "auth":
		r.setAuth()
	case "labels":
		for key, value := range r.shape.Labels {
			metav1.SetMetaDataLabel(&r.service.ObjectMeta, key, value)
		}
	case "annotations":
		r.setAnnotations()
	default:
		return r.applyToGroup(flag)
	}
	return nil
}

func (r reshaping) setImage() {
	keepsImage := !r.flags.Changed("image") && r.shape.RayVersion == r.cluster.RayVersion
	if keepsImage {
		return
	}
	image := rayspec.Head(r.fresh).RayContainer().Image
	r.cluster.RayVersion = cmp.Or(r.shape.RayVersion, rayspec.StockImageVersion(image), r.cluster.RayVersion)
	for _, group := range rayspec.Groups(r.cluster) {
		group.RayContainer().Image = image
	}
}

func (r reshaping) setCPULimits() {
	for _, group := range rayspec.Groups(r.cluster) {
		resources := &group.RayContainer().Resources
		request, requested := resources.Requests[corev1.ResourceCPU]
		limit, limited := resources.Limits[corev1.ResourceCPU]
		switch {
		case r.shape.NoCPULimits && limited && !requested:
			copyResource(&resources.Requests, corev1.ResourceList{corev1.ResourceCPU: limit}, corev1.ResourceCPU)
			delete(resources.Limits, corev1.ResourceCPU)
		case r.shape.NoCPULimits:
			delete(resources.Limits, corev1.ResourceCPU)
		case requested && !limited:
			copyResource(&resources.Limits, corev1.ResourceList{corev1.ResourceCPU: request}, corev1.ResourceCPU)
		}
	}
}

func (r reshaping) setAutoscaler() {
	r.cluster.EnableInTreeAutoscaling = r.fresh.EnableInTreeAutoscaling
	if r.fresh.AutoscalerOptions != nil {
		r.cluster.AutoscalerOptions = cmp.Or(r.cluster.AutoscalerOptions, &rayv1.AutoscalerOptions{})
		r.cluster.AutoscalerOptions.Version = r.fresh.AutoscalerOptions.Version
	}
}

func (r reshaping) setTLS() {
	if *r.shape.TLS != ptr.Deref(rayspec.TLSOptions(r.cluster).Enabled, false) {
		r.cluster.TLSOptions = cmp.Or(r.cluster.TLSOptions, &rayv1.TLSOptions{})
		r.cluster.TLSOptions.Enabled = r.shape.TLS
	}
}

func (r reshaping) setAuth() {
	options := r.cluster.AuthOptions
	hasToken := options != nil && cmp.Or(options.Mode, rayv1.AuthModeToken) == rayv1.AuthModeToken
	if *r.shape.Auth != hasToken {
		r.cluster.AuthOptions = r.fresh.AuthOptions
	}
}

func (r reshaping) setAnnotations() {
	madeBy := owner.Of(r.service)
	for key, value := range r.shape.Annotations {
		metav1.SetMetaDataAnnotation(&r.service.ObjectMeta, key, value)
	}
	owner.Set(r.service, madeBy)
}

func (r reshaping) applyToGroup(flag string) error {
	if setting, isHeads := strings.CutPrefix(flag, "head-"); isHeads {
		if setting == "ray-start-params" {
			r.cluster.HeadGroupSpec.RayStartParams = r.fresh.HeadGroupSpec.RayStartParams
			return nil
		}
		return copyToPod(rayspec.Head(r.cluster), rayspec.Head(r.fresh), setting)
	}

	group, err := r.workerGroup()
	if err != nil {
		return err
	}
	fresh := rayspec.Workers(r.fresh)[0]
	if flag == autoscaleMaxFlag {
		r.cluster.EnableInTreeAutoscaling = new(true)
	}

	switch setting := strings.TrimPrefix(flag, "worker-"); setting {
	case "replicas":
		group.Worker.Replicas = fresh.Worker.Replicas
	case "min-replicas":
		group.Worker.MinReplicas = fresh.Worker.MinReplicas
	case "max-replicas":
		group.Worker.MaxReplicas = fresh.Worker.MaxReplicas
	case "num-of-hosts":
		group.Worker.NumOfHosts = fresh.Worker.NumOfHosts
	case "ray-start-params":
		group.Worker.RayStartParams = fresh.Worker.RayStartParams
	default:
		return copyToPod(group, fresh, setting)
	}
	return nil
}

// workerGroup is the one that the worker flags are about.
func (r reshaping) workerGroup() (rayspec.Group, error) {
	groups := rayspec.Workers(r.cluster)
	for _, group := range groups {
		if group.Name == defaultGroup || len(groups) == 1 {
			return group, nil
		}
	}
	const format = "needs a service with one worker group, and this one has %d: change them with `kubectl edit %s`"
	return rayspec.Group{}, fmt.Errorf(format, len(groups), targetOf(r.service))
}

func copyToPod(group, fresh rayspec.Group, setting string) error {
	if setting == "node-selectors" {
		group.Template.Spec.NodeSelector = fresh.Template.Spec.NodeSelector
		return nil
	}
	name, isResource := resourceFlags[setting]
	if !isResource {
		return errors.New("cannot change an existing service: use `kubectl edit`")
	}

	resources := &group.RayContainer().Resources
	amounts := fresh.RayContainer().Resources.Requests
	_, limited := resources.Limits[name]
	copyResource(&resources.Requests, amounts, name)
	// A cluster that was made with --no-cpu-limits stays without them.
	if limited || name != corev1.ResourceCPU {
		copyResource(&resources.Limits, amounts, name)
	}
	return nil
}

// copyResource removes a resource that from lacks.
func copyResource(to *corev1.ResourceList, from corev1.ResourceList, name corev1.ResourceName) {
	amount, wanted := from[name]
	if !wanted {
		delete(*to, name)
		return
	}
	if *to == nil {
		*to = corev1.ResourceList{}
	}
	(*to)[name] = amount
}
