package plugin

import (
	"errors"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	tpuAcceleratorLabel = "cloud.google.com/gke-tpu-accelerator"
	tpuTopologyLabel    = "cloud.google.com/gke-tpu-topology"

	gcsFuseDriver = "gcsfuse.csi.storage.gke.io"
	gcsFuseVolume = "cluster-storage"
)

func checkTPUSelectors(selectors map[string]string) error {
	if selectors[tpuAcceleratorLabel] == "" || selectors[tpuTopologyLabel] == "" {
		return fmt.Errorf("TPUs need the node selectors %s and %s: add them", tpuAcceleratorLabel, tpuTopologyLabel)
	}
	return nil
}

// gcsFuse mounts a Cloud Storage bucket through GKE's driver.
type gcsFuse struct {
	Bucket         string `json:"bucket-name"`
	MountPath      string `json:"mount-path"`
	MountOptions   string `json:"mount-options"`
	DisableMetrics *bool  `json:"disable-metrics"`
	Prefetch       *bool  `json:"gcsfuse-metadata-prefetch-on-mount"`
	SkipCheck      *bool  `json:"skip-csi-bucket-access-check"`
	// Resources are for the driver's sidecar: cpu, memory and ephemeral-storage.
	Resources map[string]string `json:"resources"`
}

func (f *gcsFuse) mount(template *corev1.PodTemplateSpec) error {
	if f.Bucket == "" || f.MountPath == "" {
		return errors.New("gke.gcsfuse needs bucket-name and mount-path")
	}

	metav1.SetMetaDataAnnotation(&template.ObjectMeta, "gke-gcsfuse/volumes", "true")
	for name, amount := range f.Resources {
		template.Annotations["gke-gcsfuse/"+name+"-request"] = amount
		template.Annotations["gke-gcsfuse/"+name+"-limit"] = amount
	}

	source := &corev1.CSIVolumeSource{Driver: gcsFuseDriver, VolumeAttributes: f.volumeAttributes()}
	template.Spec.Volumes = []corev1.Volume{{Name: gcsFuseVolume, VolumeSource: corev1.VolumeSource{CSI: source}}}
	template.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: gcsFuseVolume, MountPath: f.MountPath}}
	return nil
}

func (f *gcsFuse) volumeAttributes() map[string]string {
	attributes := map[string]string{"bucketName": f.Bucket}
	if f.MountOptions != "" {
		attributes["mountOptions"] = f.MountOptions
	}

	switches := map[string]*bool{
		"disableMetrics":                 f.DisableMetrics,
		"gcsfuseMetadataPrefetchOnMount": f.Prefetch,
		"skipCSIBucketAccessCheck":       f.SkipCheck,
	}
	for name, value := range switches {
		if value != nil {
			attributes[name] = strconv.FormatBool(*value)
		}
	}
	return attributes
}
