package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const (
	defaultRayVersion = "2.52.0"
	defaultGroup      = "default-group"
)

// defaults stands for the operator's settings, which the plugin cannot see.
var defaults = config.Default()

// clusterShape is a cluster as flags or a --file describe it. Its tags are that file's keys.
type clusterShape struct {
	Name           string            `json:"name"`
	Namespace      string            `json:"namespace"`
	Labels         map[string]string `json:"labels"`
	Annotations    map[string]string `json:"annotations"`
	RayVersion     string            `json:"ray-version"`
	Image          string            `json:"image"`
	ServiceAccount string            `json:"service-account"`
	Autoscaler     struct {
		Version string `json:"version"`
	} `json:"autoscaler"`
	TLS     bool         `json:"tls"`
	Auth    bool         `json:"auth"`
	Head    groupShape   `json:"head"`
	Workers []groupShape `json:"worker-groups"`
	GKE     struct {
		GCSFuse *gcsFuse `json:"gcsfuse"`
	} `json:"gke"`
}

type groupShape struct {
	Name             string            `json:"name"`
	CPU              string            `json:"cpu"`
	Memory           string            `json:"memory"`
	GPU              string            `json:"gpu"`
	TPU              string            `json:"tpu"`
	EphemeralStorage string            `json:"ephemeral-storage"`
	RayStartParams   map[string]string `json:"ray-start-params"`
	NodeSelectors    map[string]string `json:"node-selectors"`
	Replicas         *int32            `json:"replicas"`
	MinReplicas      *int32            `json:"min-replicas"`
	MaxReplicas      *int32            `json:"max-replicas"`
	NumOfHosts       int32             `json:"num-of-hosts"`
}

// gcsFuse mounts a Cloud Storage bucket through GKE's driver.
type gcsFuse struct {
	Bucket         string `json:"bucket-name"`
	MountPath      string `json:"mount-path"`
	MountOptions   string `json:"mount-options"`
	DisableMetrics *bool  `json:"disable-metrics"`
	Prefetch       *bool  `json:"gcsfuse-metadata-prefetch-on-mount"`
	SkipCheck      *bool  `json:"skip-csi-bucket-access-check"`
	// Resources are the driver's sidecar's: cpu, memory and ephemeral-storage.
	Resources map[string]string `json:"resources"`
}

func (s *clusterShape) bindImage(flags *pflag.FlagSet, fallback string) {
	flags.StringVar(&s.RayVersion, "ray-version", "", "Ray's version. The default is "+fallback+".")
	flags.StringVar(&s.Image, "image", "", "The image. The default is rayproject/ray at that version.")
}

// bind adds the flags for a whole cluster with one worker group.
func (s *clusterShape) bind(flags *pflag.FlagSet) {
	s.bindImage(flags, "the one in a stock image's tag, or "+defaultRayVersion)
	s.Workers = make([]groupShape, 1)
	s.Head.bind(flags, "head")
	s.Workers[0].bind(flags, "worker")
	flags.StringVar(&s.Autoscaler.Version, "autoscaler", "", "Turn on Ray's autoscaler: v1 or v2.")
	flags.BoolVar(&s.TLS, "tls", false, "Encrypt and authenticate the traffic between Ray's processes.")
	flags.BoolVar(&s.Auth, "auth", false, "Make Ray demand a token.")
	flags.StringToStringVar(&s.Labels, "labels", nil, "Labels, as key=value,key=value.")
	flags.StringToStringVar(&s.Annotations, "annotations", nil, "Annotations, as key=value,key=value.")
}

func (g *groupShape) bind(flags *pflag.FlagSet, role string) {
	flags.StringVar(&g.CPU, role+"-cpu", "2", "CPUs for each "+role+".")
	flags.StringVar(&g.Memory, role+"-memory", "4Gi", "Memory for each "+role+".")
	flags.StringVar(&g.GPU, role+"-gpu", "0", "GPUs for each "+role+".")
	flags.StringVar(&g.EphemeralStorage, role+"-ephemeral-storage", "", "Local disk for each "+role+".")
	flags.StringToStringVar(&g.RayStartParams, role+"-ray-start-params", nil, "Flags for the "+role+"'s ray start, as key=value,key=value.")
	flags.StringToStringVar(&g.NodeSelectors, role+"-node-selectors", nil, "Labels of the nodes that a "+role+" may run on, as key=value,key=value.")
	if role == "worker" {
		flags.StringVar(&g.TPU, "worker-tpu", "0", "TPUs for each worker.")
		g.Replicas = flags.Int32("worker-replicas", 1, "Worker replicas.")
		flags.Int32Var(&g.NumOfHosts, "num-of-hosts", 1, "Pods in one replica.")
	}
}

func (s *clusterShape) version() string {
	return cmp.Or(s.RayVersion, rayspec.StockImageVersion(s.Image), defaultRayVersion)
}

func (s *clusterShape) spec() (spec rayv1.RayClusterSpec, err error) {
	spec.RayVersion, spec.HeadGroupSpec.RayStartParams = s.version(), s.Head.RayStartParams
	if spec.HeadGroupSpec.Template, err = s.template(s.Head, "head"); err != nil {
		return spec, err
	}
	workers := s.Workers
	if workers == nil {
		workers = make([]groupShape, 1)
	}
	for i, shape := range workers {
		if i > 0 {
			shape.Name = cmp.Or(shape.Name, "worker-group-"+strconv.Itoa(i))
		}
		group, err := s.workerGroup(shape)
		if spec.WorkerGroupSpecs = append(spec.WorkerGroupSpecs, group); err != nil {
			return spec, err
		}
	}
	if version := rayv1.AutoscalerVersion(s.Autoscaler.Version); version == rayv1.AutoscalerV1 || version == rayv1.AutoscalerV2 {
		spec.EnableInTreeAutoscaling, spec.AutoscalerOptions = new(true), &rayv1.AutoscalerOptions{Version: &version}
	} else if version != "" {
		return spec, fmt.Errorf("autoscaler %q is unknown: use v1 or v2", version)
	}
	if s.TLS {
		spec.TLSOptions = &rayv1.TLSOptions{Enabled: new(true)}
	}
	if s.Auth {
		spec.AuthOptions = &rayv1.AuthOptions{Mode: rayv1.AuthModeToken}
	}
	return spec, nil
}

func (s *clusterShape) workerGroup(g groupShape) (rayv1.WorkerGroupSpec, error) {
	template, err := s.template(g, "worker")
	if ptr.Deref(g.Replicas, 0) < 0 {
		err = errors.New("worker-replicas is negative: use 0 or more")
	}
	return rayv1.WorkerGroupSpec{
		GroupName: cmp.Or(g.Name, defaultGroup), Template: template, RayStartParams: g.RayStartParams, NumOfHosts: cmp.Or(g.NumOfHosts, 1),
		Replicas: cmp.Or(g.Replicas, new(int32(1))), MinReplicas: cmp.Or(g.MinReplicas, new(int32(0))), MaxReplicas: cmp.Or(g.MaxReplicas, new(int32(1<<31-1))),
	}, err
}

func (s *clusterShape) template(g groupShape, role string) (template corev1.PodTemplateSpec, err error) {
	wanted := corev1.ResourceList{}
	for _, amount := range []struct {
		flag, text string
		name       corev1.ResourceName
	}{
		{"cpu", cmp.Or(g.CPU, "2"), corev1.ResourceCPU}, {"memory", cmp.Or(g.Memory, "4Gi"), corev1.ResourceMemory},
		{"gpu", g.GPU, "nvidia.com/gpu"}, {"tpu", g.TPU, rayspec.ResourceTPU}, {"ephemeral-storage", g.EphemeralStorage, corev1.ResourceEphemeralStorage},
	} {
		quantity, err := resource.ParseQuantity(cmp.Or(amount.text, "0"))
		if err != nil || quantity.Sign() < 0 {
			return template, fmt.Errorf("%s-%s %q is no amount: write it as in 2, 500m or 4Gi", role, amount.flag, amount.text)
		} else if !quantity.IsZero() {
			wanted[amount.name] = quantity
		}
	}
	if _, tpus := wanted[rayspec.ResourceTPU]; tpus && (g.NodeSelectors["cloud.google.com/gke-tpu-accelerator"] == "" || g.NodeSelectors["cloud.google.com/gke-tpu-topology"] == "") {
		return template, errors.New("TPUs need the node selectors cloud.google.com/gke-tpu-accelerator and cloud.google.com/gke-tpu-topology: add them")
	}
	template.Spec = corev1.PodSpec{ServiceAccountName: s.ServiceAccount, NodeSelector: g.NodeSelectors, Containers: []corev1.Container{{
		Name: "ray-" + role, Image: cmp.Or(s.Image, "rayproject/ray:"+s.version()), Resources: corev1.ResourceRequirements{Requests: wanted, Limits: wanted.DeepCopy()},
	}}}
	if s.GKE.GCSFuse != nil {
		err = s.GKE.GCSFuse.mount(&template)
	}
	return template, err
}

func (f *gcsFuse) mount(template *corev1.PodTemplateSpec) error {
	if f.Bucket == "" || f.MountPath == "" {
		return errors.New("gke.gcsfuse needs bucket-name and mount-path")
	}
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, "gke-gcsfuse/volumes", "true")
	for name, amount := range f.Resources {
		template.Annotations["gke-gcsfuse/"+name+"-request"], template.Annotations["gke-gcsfuse/"+name+"-limit"] = amount, amount
	}
	attributes := map[string]string{"bucketName": f.Bucket}
	if f.MountOptions != "" {
		attributes["mountOptions"] = f.MountOptions
	}
	for name, value := range map[string]*bool{"disableMetrics": f.DisableMetrics, "gcsfuseMetadataPrefetchOnMount": f.Prefetch, "skipCSIBucketAccessCheck": f.SkipCheck} {
		if value != nil {
			attributes[name] = strconv.FormatBool(*value)
		}
	}
	const volume = "cluster-storage"
	template.Spec.Volumes = []corev1.Volume{{Name: volume, VolumeSource: corev1.VolumeSource{CSI: &corev1.CSIVolumeSource{Driver: "gcsfuse.csi.storage.gke.io", VolumeAttributes: attributes}}}}
	template.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: volume, MountPath: f.MountPath}}
	return nil
}
