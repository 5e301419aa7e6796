// Package teamdefaults reads a namespace's defaults for new Ray objects, and fills them in. Clients apply them, so the
// operator never sees them, and a change of defaults touches nothing that exists.
package teamdefaults

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// Where a namespace keeps its defaults.
const (
	ConfigMapName = "ray-defaults"
	Key           = "defaults.yaml"
)

// Defaults is the content of defaults.yaml. Every field is optional.
type Defaults struct {
	Image string `json:"image,omitempty"`
	// RayVersion is the version in Image.
	RayVersion     string `json:"rayVersion,omitempty"`
	ServiceAccount string `json:"serviceAccount,omitempty"`
	Head           Size   `json:"head,omitzero"`
	Worker         Size   `json:"worker,omitzero"`
	TLS            bool   `json:"tls,omitempty"`
	Auth           bool   `json:"auth,omitempty"`
	// IdleTimeoutSeconds is for a RayCluster that is made on its own, and for a pool to shrink after. 0 is never.
	IdleTimeoutSeconds int32 `json:"idleTimeoutSeconds,omitempty"`
	// TTLSecondsAfterFinished is for a job with a cluster of its own. 0 deletes that cluster at once.
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
	// ActiveDeadlineSeconds is for any job. 0 is no deadline.
	ActiveDeadlineSeconds int32 `json:"activeDeadlineSeconds,omitempty"`
	// Queue is one of Kueue's LocalQueues.
	Queue   string   `json:"queue,omitempty"`
	Volumes []Volume `json:"volumes,omitempty"`
}

// Size is what the Ray container of one pod gets.
type Size struct {
	CPU    Amount `json:"cpu,omitempty"`
	Memory Amount `json:"memory,omitempty"`
	GPU    Amount `json:"gpu,omitempty"`
}

// Amount is a quantity as it was written, or empty.
type Amount string

// UnmarshalJSON takes a number as well as a string. Anything else is kept too, so that the check can name its field.
func (a *Amount) UnmarshalJSON(data []byte) error {
	var text string
	if err := json.Unmarshal(data, &text); err != nil {
		text = string(data)
	}
	*a = Amount(text)
	return nil
}

// Volume is mounted in the Ray container of every pod.
type Volume struct {
	Name      string              `json:"name"`
	MountPath string              `json:"mountPath"`
	ReadOnly  bool                `json:"readOnly,omitempty"`
	Source    corev1.VolumeSource `json:"source"`
}
