package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

func (s *clusterShape) rayVersion() string {
	return cmp.Or(s.RayVersion, rayspec.StockImageVersion(s.Image), defaultRayVersion)
}

// spec builds the cluster that the shape describes.
func (s *clusterShape) spec() (*rayv1.RayClusterSpec, error) {
	head, err := s.template(s.Head, rayv1.NodeTypeHead)
	if err != nil {
		return nil, err
	}
	workers, err := s.workerGroups()
	if err != nil {
		return nil, err
	}
	spec := &rayv1.RayClusterSpec{
		RayVersion:       s.rayVersion(),
		HeadGroupSpec:    rayv1.HeadGroupSpec{RayStartParams: s.Head.startParams(), Template: head},
		WorkerGroupSpecs: workers,
	}

	if err := checkAutoscaler(s.Autoscaler.Version); err != nil {
		return nil, fmt.Errorf("autoscaler %w", err)
	}
	if autoscaler := rayv1.AutoscalerVersion(s.Autoscaler.Version); autoscaler != "" {
		spec.EnableInTreeAutoscaling = new(true)
		spec.AutoscalerOptions = &rayv1.AutoscalerOptions{Version: &autoscaler}
	}
	if s.MaxReplicas != nil {
		spec.EnableInTreeAutoscaling = new(true)
	}
	if ptr.Deref(s.TLS, false) {
		spec.TLSOptions = &rayv1.TLSOptions{Enabled: new(true)}
	}
	if ptr.Deref(s.Auth, false) {
		spec.AuthOptions = &rayv1.AuthOptions{Mode: rayv1.AuthModeToken}
	}
	return spec, nil
}

func checkAutoscaler(version string) error {
	switch rayv1.AutoscalerVersion(version) {
	case "", rayv1.AutoscalerV1, rayv1.AutoscalerV2:
		return nil
	}
	return fmt.Errorf("%q is unknown: use v1 or v2", version)
}

func (s *clusterShape) workerGroups() ([]rayv1.WorkerGroupSpec, error) {
	var groups []rayv1.WorkerGroupSpec
	for i, shape := range s.Workers {
		if i > 0 && shape.Name == "" {
			shape.Name = unnamedGroup(i)
		}
		group, err := s.workerGroup(shape)
		if err != nil {
			return nil, err
		}
		groups = append(groups, group)
	}
	return groups, nil
}

// fillInMaxReplicas gives the CRD's default to the groups that neither the user nor the team's defaults have bounded.
func fillInMaxReplicas(spec *rayv1.RayClusterSpec) {
	for _, group := range rayspec.Workers(spec) {
		group.Worker.MaxReplicas = cmp.Or(group.Worker.MaxReplicas, new(int32(math.MaxInt32)))
	}
}

// unnamedGroup names any group but the first.
func unnamedGroup(index int) string { return "worker-group-" + strconv.Itoa(index) }

func (s *clusterShape) workerGroup(g groupShape) (rayv1.WorkerGroupSpec, error) {
	if ptr.Deref(g.Replicas, 0) < 0 {
		return rayv1.WorkerGroupSpec{}, errors.New("worker-replicas is negative: use 0 or more")
	}
	g, err := s.bounded(g)
	if err != nil {
		return rayv1.WorkerGroupSpec{}, err
	}
	template, err := s.template(g, rayv1.NodeTypeWorker)
	if err != nil {
		return rayv1.WorkerGroupSpec{}, err
	}

	return rayv1.WorkerGroupSpec{
		GroupName:      cmp.Or(g.Name, defaultGroup),
		Replicas:       cmp.Or(g.Replicas, new(int32(1))),
		MinReplicas:    cmp.Or(g.MinReplicas, new(int32(0))),
		MaxReplicas:    g.MaxReplicas,
		NumOfHosts:     cmp.Or(g.NumOfHosts, 1),
		RayStartParams: g.startParams(),
		Template:       template,
	}, nil
}

// bounded gives a group the cluster's min-replicas and max-replicas, and starts it between them.
func (s *clusterShape) bounded(g groupShape) (groupShape, error) {
	if s.MinReplicas == nil && s.MaxReplicas == nil {
		return g, nil
	}
	g.MinReplicas = cmp.Or(g.MinReplicas, s.MinReplicas)
	g.MaxReplicas = cmp.Or(g.MaxReplicas, s.MaxReplicas)
	least := ptr.Deref(g.MinReplicas, 0)
	most := ptr.Deref(g.MaxReplicas, math.MaxInt32)
	g.Replicas = cmp.Or(g.Replicas, new(min(max(least, 1), most)))

	switch {
	case least < 0 || most < 0:
		return g, errors.New("min-replicas or max-replicas is negative: use 0 or more")
	case least > most:
		return g, fmt.Errorf("min-replicas %d is more than max-replicas %d: lower the one, or raise the other", least, most)
	case *g.Replicas > most:
		return g, fmt.Errorf("worker-replicas %d is more than max-replicas %d: lower the one, or raise the other", *g.Replicas, most)
	}
	return g, nil
}

func (s *clusterShape) template(g groupShape, nodeType string) (corev1.PodTemplateSpec, error) {
	resources, err := g.resources(nodeType)
	if err != nil {
		return corev1.PodTemplateSpec{}, err
	}
	if _, wantsTPUs := resources[rayspec.ResourceTPU]; wantsTPUs {
		if err := checkTPUSelectors(g.NodeSelectors); err != nil {
			return corev1.PodTemplateSpec{}, err
		}
	}

	limits := resources.DeepCopy()
	if s.NoCPULimits {
		delete(limits, corev1.ResourceCPU)
	}

	template := corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		ServiceAccountName: ptr.Deref(s.ServiceAccount, ""),
		NodeSelector:       g.NodeSelectors,
		Containers: []corev1.Container{{
			Name:      "ray-" + nodeType,
			Image:     cmp.Or(s.Image, "rayproject/ray:"+s.rayVersion()),
			Resources: corev1.ResourceRequirements{Requests: resources, Limits: limits},
		}},
	}}
	if s.GKE.GCSFuse != nil {
		if err := s.GKE.GCSFuse.mount(&template); err != nil {
			return corev1.PodTemplateSpec{}, err
		}
	}
	return template, nil
}

// startParams is never nil, because the autoscaler of a Ray before 2.45 needs the key even if it is empty.
func (g *groupShape) startParams() map[string]string {
	if g.RayStartParams == nil {
		return map[string]string{}
	}
	return g.RayStartParams
}

// resources leaves out those of which the group wants none.
func (g *groupShape) resources(nodeType string) (corev1.ResourceList, error) {
	amounts := []struct {
		flag string
		name corev1.ResourceName
		text string
	}{
		{flag: "cpu", name: corev1.ResourceCPU, text: cmp.Or(g.CPU, defaultCPU)},
		{flag: "memory", name: corev1.ResourceMemory, text: cmp.Or(g.Memory, defaultMemory)},
		{flag: "gpu", name: "nvidia.com/gpu", text: g.GPU},
		{flag: "tpu", name: rayspec.ResourceTPU, text: g.TPU},
		{flag: "ephemeral-storage", name: corev1.ResourceEphemeralStorage, text: g.EphemeralStorage},
	}

	resources := corev1.ResourceList{}
	for _, amount := range amounts {
		quantity, err := parseAmount(amount.flag, amount.text)
		if err != nil {
			return nil, fmt.Errorf("%s-%s %w", nodeType, amount.flag, err)
		}
		if !quantity.IsZero() {
			resources[amount.name] = quantity
		}
	}
	return resources, nil
}

// parseAmount reads an amount of a resource, which is named as in a flag. Empty text is none.
func parseAmount(resourceName, text string) (resource.Quantity, error) {
	quantity, err := resource.ParseQuantity(cmp.Or(text, "0"))
	if err != nil || quantity.Sign() < 0 {
		return quantity, fmt.Errorf("%q is not a valid quantity: write it as in 2, 500m or 4Gi", text)
	}
	isBytes := resourceName == "memory" || resourceName == "ephemeral-storage"
	if isBytes && rayspec.LacksMemoryUnit(quantity) {
		return quantity, fmt.Errorf("%q is less than 1Mi, because it counts bytes: give it a unit, as in 4Gi or 512Mi", text)
	}
	return quantity, nil
}
