package convert

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/heliostat/heliostat/internal/apiv1/pb"
)

var (
	hostPathTypes = map[pb.Volume_HostPathType]corev1.HostPathType{
		pb.Volume_DIRECTORY: corev1.HostPathDirectory,
		pb.Volume_FILE:      corev1.HostPathFile,
	}
	propagationModes = map[pb.Volume_MountPropagationMode]corev1.MountPropagationMode{
		pb.Volume_HOSTTOCONTAINER: corev1.MountPropagationHostToContainer,
		pb.Volume_BIDIRECTIONAL:   corev1.MountPropagationBidirectional,
	}
	accessModes = map[pb.Volume_AccessMode]corev1.PersistentVolumeAccessMode{
		pb.Volume_RWO: corev1.ReadWriteOnce,
		pb.Volume_ROX: corev1.ReadOnlyMany,
		pb.Volume_RWX: corev1.ReadWriteMany,
	}
)

// volumes makes one volume for each name, so that a volume can be mounted in two places.
func (b *builder) volumes(path *field.Path, messages []*pb.Volume) []corev1.Volume {
	var volumes []corev1.Volume
	sources := map[string]corev1.VolumeSource{}
	for i, message := range messages {
		source := b.volumeSource(path.Index(i), message)
		earlier, isRepeated := sources[message.Name]
		if !isRepeated {
			sources[message.Name] = source
			volumes = append(volumes, corev1.Volume{Name: message.Name, VolumeSource: source})
		} else if !equality.Semantic.DeepEqual(earlier, source) {
			b.refuse(path.Index(i).Child("name"), "%s is the name of another volume: give each its own", quote(message.Name))
		}
	}
	return volumes
}

func (b *builder) mounts(path *field.Path, messages []*pb.Volume) []corev1.VolumeMount {
	var mounts []corev1.VolumeMount
	taken := map[string]bool{}
	for i, message := range messages {
		path := path.Index(i)
		b.require(path.Child("name"), message.Name, "give the volume a name")
		b.check(path.Child("name"), message.Name, validation.IsDNS1123Label)
		b.require(path.Child("mount_path"), message.MountPath, "say where to mount the volume")
		if taken[message.MountPath] {
			b.refuse(path.Child("mount_path"), "%s is the path of another volume: give each its own", quote(message.MountPath))
		}
		taken[message.MountPath] = true
		b.enum(path.Child("mount_propagation_mode"), message.MountPropagationMode)

		mounts = append(mounts, corev1.VolumeMount{
			Name:             message.Name,
			MountPath:        message.MountPath,
			ReadOnly:         message.ReadOnly,
			MountPropagation: unlessZero(propagationModes[message.MountPropagationMode]),
		})
	}
	return mounts
}

func (b *builder) volumeSource(path *field.Path, message *pb.Volume) corev1.VolumeSource {
	kind := message.GetVolumeType()
	b.enum(path.Child("volume_type"), kind)
	if kind != pb.Volume_EPHEMERAL && kind != pb.Volume_EMPTY_DIR {
		b.require(path.Child("source"), message.Source, "name the claim, ConfigMap, Secret or path on the host")
	}

	var source corev1.VolumeSource
	switch kind {
	case pb.Volume_PERSISTENT_VOLUME_CLAIM:
		source.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: message.Source, ReadOnly: message.ReadOnly}
	case pb.Volume_HOST_PATH:
		b.enum(path.Child("host_path_type"), message.HostPathType)
		source.HostPath = &corev1.HostPathVolumeSource{Path: message.Source, Type: new(hostPathTypes[message.HostPathType])}
	case pb.Volume_EPHEMERAL:
		source.Ephemeral = &corev1.EphemeralVolumeSource{VolumeClaimTemplate: b.claimTemplate(path, message)}
	case pb.Volume_CONFIGMAP:
		source.ConfigMap = &corev1.ConfigMapVolumeSource{Items: keysToPaths(message.Items)}
		source.ConfigMap.Name = message.Source
	case pb.Volume_SECRET:
		source.Secret = &corev1.SecretVolumeSource{SecretName: message.Source, Items: keysToPaths(message.Items)}
	case pb.Volume_EMPTY_DIR:
		source.EmptyDir = &corev1.EmptyDirVolumeSource{}
		if message.Storage != "" {
			source.EmptyDir.SizeLimit = new(b.quantity(path.Child("storage"), message.Storage))
		}
	}
	return source
}

func (b *builder) claimTemplate(path *field.Path, message *pb.Volume) *corev1.PersistentVolumeClaimTemplate {
	b.require(path.Child("storage"), message.Storage, "give an ephemeral volume a size, such as 10Gi")
	size := b.quantity(path.Child("storage"), message.Storage)
	b.enum(path.Child("accessMode"), message.AccessMode)

	return &corev1.PersistentVolumeClaimTemplate{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{ManagedByLabel: ManagedBy}},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes:      []corev1.PersistentVolumeAccessMode{accessModes[message.AccessMode]},
			StorageClassName: unlessZero(message.StorageClassName),
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
		},
	}
}

func keysToPaths(items map[string]string) []corev1.KeyToPath {
	var list []corev1.KeyToPath
	for _, key := range sortedKeys(items) {
		list = append(list, corev1.KeyToPath{Key: key, Path: items[key]})
	}
	return list
}

// volumeMessages describes each mount, except those of volumes that the API cannot express.
func volumeMessages(mounts []corev1.VolumeMount, volumes []corev1.Volume) []*pb.Volume {
	var messages []*pb.Volume
	for _, mount := range mounts {
		index := slices.IndexFunc(volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name })
		if index < 0 {
			continue
		}
		message := volumeSourceMessage(volumes[index].VolumeSource)
		if message == nil {
			continue
		}

		message.Name = mount.Name
		message.MountPath = mount.MountPath
		message.ReadOnly = message.ReadOnly || mount.ReadOnly
		message.MountPropagationMode = keyOf(propagationModes, ptr.Deref(mount.MountPropagation, ""))
		messages = append(messages, message)
	}
	return messages
}

func volumeSourceMessage(source corev1.VolumeSource) *pb.Volume {
	switch {
	case source.PersistentVolumeClaim != nil:
		claim := source.PersistentVolumeClaim
		return &pb.Volume{VolumeType: pb.Volume_PERSISTENT_VOLUME_CLAIM.Enum(), Source: claim.ClaimName, ReadOnly: claim.ReadOnly}
	case source.HostPath != nil:
		kind := keyOf(hostPathTypes, ptr.Deref(source.HostPath.Type, ""))
		return &pb.Volume{VolumeType: pb.Volume_HOST_PATH.Enum(), Source: source.HostPath.Path, HostPathType: kind}
	case source.Ephemeral != nil && source.Ephemeral.VolumeClaimTemplate != nil:
		return claimMessage(&source.Ephemeral.VolumeClaimTemplate.Spec)
	case source.ConfigMap != nil:
		return &pb.Volume{VolumeType: pb.Volume_CONFIGMAP.Enum(), Source: source.ConfigMap.Name, Items: pathsByKey(source.ConfigMap.Items)}
	case source.Secret != nil:
		return &pb.Volume{VolumeType: pb.Volume_SECRET.Enum(), Source: source.Secret.SecretName, Items: pathsByKey(source.Secret.Items)}
	case source.EmptyDir != nil:
		message := &pb.Volume{VolumeType: pb.Volume_EMPTY_DIR.Enum()}
		if source.EmptyDir.SizeLimit != nil {
			message.Storage = source.EmptyDir.SizeLimit.String()
		}
		return message
	}
	return nil
}

func claimMessage(claim *corev1.PersistentVolumeClaimSpec) *pb.Volume {
	message := &pb.Volume{
		VolumeType:       pb.Volume_EPHEMERAL.Enum(),
		Storage:          claim.Resources.Requests.Storage().String(),
		StorageClassName: ptr.Deref(claim.StorageClassName, ""),
	}
	if len(claim.AccessModes) > 0 {
		message.AccessMode = keyOf(accessModes, claim.AccessModes[0])
	}
	return message
}

func pathsByKey(items []corev1.KeyToPath) map[string]string {
	paths := map[string]string{}
	for _, item := range items {
		paths[item.Key] = item.Path
	}
	return paths
}
