package userenv

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// The kinds of volume. All but a claim are written as a prefix.
const (
	kindClaim     = "claim"
	kindConfigMap = "configmap"
	kindSecret    = "secret"
)

// source is the object whose files a volume has.
type source struct {
	kind string
	name string
}

// volume is one --volume.
type volume struct {
	source
	path     string
	readOnly bool
}

// String is the volume as --volume takes it.
func (v volume) String() string {
	text := v.name + ":" + v.path
	switch {
	case v.kind != kindClaim:
		return v.kind + ":" + text
	case v.readOnly:
		return text + ":ro"
	}
	return text
}

// MountPath is where one --volume is mounted. Its error says what is wrong with the flag's form.
func MountPath(text string) (string, error) {
	parsed, err := parseVolume(text)
	return parsed.path, err
}

func parseVolume(text string) (volume, error) {
	parts := strings.Split(text, ":")
	kind := kindClaim
	prefix := strings.ToLower(parts[0])
	isPrefix := prefix == kindConfigMap || prefix == kindSecret
	if isPrefix && len(parts) > 2 && !path.IsAbs(parts[1]) {
		kind = prefix
		parts = parts[1:]
	}

	mode := ""
	if len(parts) == 3 {
		mode = parts[2]
		parts = parts[:2]
	}
	switch {
	case strings.ContainsAny(parts[0], `/\~`) || strings.HasPrefix(parts[0], "."):
		return volume{}, fmt.Errorf("%q names a local path, which a pod cannot mount: "+
			"name a PersistentVolumeClaim, or upload the files with --working-dir", text)
	case len(parts) != 2 || !isObjectName(parts[0]) || !slices.Contains([]string{"", "ro", "rw"}, mode):
		return volume{}, fmt.Errorf("%q is not a volume: "+
			"write CLAIM:/path, CLAIM:/path:ro, configmap:NAME:/path or secret:NAME:/path", text)
	case !path.IsAbs(parts[1]) || path.Clean(parts[1]) == "/":
		return volume{}, fmt.Errorf("%q needs an absolute path below /: write it as in /data", text)
	case mode == "rw" && kind != kindClaim:
		return volume{}, fmt.Errorf("%q cannot be written to, as only a claim can: leave out :rw", text)
	}

	return volume{
		source:   source{kind: kind, name: parts[0]},
		path:     path.Clean(parts[1]),
		readOnly: mode == "ro" || kind != kindClaim,
	}, nil
}

func (e *Env) addVolume(text string) error {
	added, err := parseVolume(text)
	if err != nil {
		return err
	}
	e.volumes = slices.DeleteFunc(e.volumes, func(earlier volume) bool { return earlier.path == added.path })
	e.volumes = append(e.volumes, added)
	return nil
}

// MountsAt reports whether one of the volumes takes a path.
func (e *Env) MountsAt(mountPath string) bool {
	return slices.ContainsFunc(e.volumes, func(v volume) bool { return v.path == path.Clean(mountPath) })
}

// sourceOf is zero for any volume that --volume could not have made, such as a part of a Secret.
func sourceOf(v corev1.Volume) source {
	switch {
	case v.PersistentVolumeClaim != nil:
		return source{kind: kindClaim, name: v.PersistentVolumeClaim.ClaimName}
	case v.ConfigMap != nil && len(v.ConfigMap.Items) == 0:
		return source{kind: kindConfigMap, name: v.ConfigMap.Name}
	case v.Secret != nil && len(v.Secret.Items) == 0:
		return source{kind: kindSecret, name: v.Secret.SecretName}
	}
	return source{}
}

// volumeName is the same on every run, so that a service that is deployed again keeps its pods.
func (s source) volumeName() string {
	name := s.kind + "-" + s.name
	if len(validation.IsDNS1123Label(name)) == 0 {
		return name
	}
	sum := sha256.Sum256([]byte(s.name))
	return fmt.Sprintf("%s-%x", s.kind, sum[:8])
}

func (s source) podVolume() corev1.Volume {
	made := corev1.Volume{Name: s.volumeName()}
	switch s.kind {
	case kindClaim:
		made.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: s.name}
	case kindConfigMap:
		made.ConfigMap = &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: s.name}}
	case kindSecret:
		made.Secret = &corev1.SecretVolumeSource{SecretName: s.name}
	}
	return made
}

// mountIn replaces whatever the Ray container has at the volume's path.
func (v volume) mountIn(pod *corev1.PodSpec) {
	// The kubelet can hang on a pod that has one claim as two volumes.
	at := slices.IndexFunc(pod.Volumes, func(own corev1.Volume) bool { return sourceOf(own) == v.source })
	if at < 0 {
		at = len(pod.Volumes)
		pod.Volumes = append(pod.Volumes, v.podVolume())
	}

	container := &pod.Containers[0]
	container.VolumeMounts = replace(container.VolumeMounts, v.sharesPathWith, corev1.VolumeMount{
		Name:      pod.Volumes[at].Name,
		MountPath: v.path,
		ReadOnly:  v.readOnly,
	})
}

func (v volume) sharesPathWith(mount corev1.VolumeMount) bool {
	return path.Clean(mount.MountPath) == v.path
}

func (v volume) isMountedIn(pod *corev1.PodSpec) bool {
	return slices.ContainsFunc(pod.Containers[0].VolumeMounts, func(mount corev1.VolumeMount) bool {
		own := volumeCalled(pod, mount.Name)
		isWhole := mount.SubPath == "" && mount.SubPathExpr == ""
		sameMode := v.kind != kindClaim || mount.ReadOnly == v.readOnly
		return v.sharesPathWith(mount) && sourceOf(own) == v.source && isWhole && sameMode
	})
}

// volumeCalled is zero if the pod has no such volume.
func volumeCalled(pod *corev1.PodSpec, name string) corev1.Volume {
	at := slices.IndexFunc(pod.Volumes, func(own corev1.Volume) bool { return own.Name == name })
	if at < 0 {
		return corev1.Volume{}
	}
	return pod.Volumes[at]
}
