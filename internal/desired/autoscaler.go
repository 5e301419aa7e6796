package desired

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

const autoscalerCommand = "ray kuberay-autoscaler" +
	" --cluster-name $(RAY_CLUSTER_NAME) --cluster-namespace $(RAY_CLUSTER_NAMESPACE)"

// addAutoscaler prepares a pod of an autoscaling cluster, and gives the head the autoscaler's container.
func (b Builder) addAutoscaler(pod *corev1.Pod, group rayspec.Group) {
	// Autoscaler v2 takes a pod for one Ray node, so Ray must not start in it a second time.
	if rayspec.AutoscalerVersion(&b.Cluster.Spec) == rayv1.AutoscalerV2 && pod.Spec.RestartPolicy == "" {
		pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	}
	if !group.IsHead() {
		return
	}

	ray := &pod.Spec.Containers[0]
	if version := rayspec.AutoscalerOptions(&b.Cluster.Spec).Version; version != nil {
		forceEnv(ray, env(rayspec.EnvAutoscalerV2, strconv.FormatBool(*version == rayv1.AutoscalerV2)))
	}
	pod.Spec.ServiceAccountName = b.AutoscalerAccount()
	autoscaler := b.autoscalerContainer(ray)
	shareRayLogs(pod, &autoscaler)
	pod.Spec.Containers = append(pod.Spec.Containers, autoscaler)
}

func (b Builder) autoscalerContainer(ray *corev1.Container) corev1.Container {
	options := new(rayspec.AutoscalerOptions(&b.Cluster.Spec)).DeepCopy()
	ownEnv := []corev1.EnvVar{
		fieldEnv("RAY_HEAD_POD_NAME", "metadata.name"),
		env("KUBERAY_CRD_VER", "v1"),
		env("KUBERAY_GEN_AUTOSCALER_START_CMD", autoscalerCommand),
	}
	container := corev1.Container{
		Name:            AutoscalerContainerName,
		Image:           ptr.Deref(options.Image, ray.Image),
		ImagePullPolicy: ptr.Deref(options.ImagePullPolicy, corev1.PullIfNotPresent),
		Resources:       ptr.Deref(options.Resources, autoscalerResources()),
		SecurityContext: cmp.Or(options.SecurityContext, restrictionsOf(ray.SecurityContext)),
		EnvFrom:         options.EnvFrom,
		VolumeMounts:    options.VolumeMounts,
		Env:             slices.Concat(clusterEnv(), ownEnv, options.Env),
	}
	if len(options.Command) == 0 && len(options.Args) == 0 {
		container.Args = []string{b.runOpen(&container) + autoscalerCommand}
		container.Command = b.shell()
		return container
	}

	container.Command = b.shell()
	container.Args = []string{autoscalerCommand}
	if len(options.Command) > 0 {
		container.Command = options.Command
	}
	if len(options.Args) > 0 {
		container.Args = options.Args
	}
	b.runOwnCommandOpen(&container)
	return container
}

// AutoscalerAccount is the service account that an autoscaling head runs as.
func (b Builder) AutoscalerAccount() string {
	return cmp.Or(b.NamedAccount(), b.autoscalerAccountName())
}

// NamedAccount is the service account that the head's template names, or empty.
func (b Builder) NamedAccount() string {
	spec := &b.Cluster.Spec.HeadGroupSpec.Template.Spec
	return cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount)
}

// ServiceAccount is the head's account when its template names none.
func (b Builder) ServiceAccount() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: b.base(b.autoscalerAccountName())}
}

// AutoscalerRole allows the calls that Ray's autoscaler makes, and no others. RBAC cannot limit a
// list of pods to one cluster's.
func (b Builder) AutoscalerRole() *rbacv1.Role {
	readPods := rbacv1.PolicyRule{
		APIGroups: []string{""},
		Resources: []string{"pods"},
		Verbs:     []string{"get", "list"},
	}
	scaleCluster := rbacv1.PolicyRule{
		APIGroups:     []string{rayv1.GroupVersion.Group},
		Resources:     []string{"rayclusters"},
		ResourceNames: []string{b.Cluster.Name},
		Verbs:         []string{"get", "patch"},
	}
	return &rbacv1.Role{
		ObjectMeta: b.base(b.autoscalerRoleName()),
		Rules:      []rbacv1.PolicyRule{readPods, scaleCluster},
	}
}

// AutoscalerRoleBinding grants AutoscalerRole to service accounts.
func (b Builder) AutoscalerRoleBinding(accounts []string) *rbacv1.RoleBinding {
	name := b.autoscalerRoleName()
	binding := &rbacv1.RoleBinding{
		ObjectMeta: b.base(name),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name},
	}
	for _, account := range accounts {
		binding.Subjects = append(binding.Subjects, rbacv1.Subject{
			Kind:      rbacv1.ServiceAccountKind,
			Name:      account,
			Namespace: b.Cluster.Namespace,
		})
	}
	return binding
}

// autoscalerOf finds the container that addAutoscaler added, or is nil.
func (b Builder) autoscalerOf(pod *corev1.Pod, group rayspec.Group) *corev1.Container {
	if !group.IsHead() || !rayspec.Autoscaling(&b.Cluster.Spec) {
		return nil
	}
	return &pod.Spec.Containers[len(group.Template.Spec.Containers)]
}

// completeForAutoscaler adds the keys without which Ray's autoscaler fails: workerGroupSpecs, and for an old Ray
// each group's rayStartParams.
func completeForAutoscaler(spec *rayv1.RayClusterSpec) {
	if !rayspec.Autoscaling(spec) {
		return
	}
	if spec.WorkerGroupSpecs == nil {
		spec.WorkerGroupSpecs = []rayv1.WorkerGroupSpec{}
	}
	if rayspec.EffectiveVersion(spec).Has(rayspec.OptionalStartParams) {
		return
	}

	spec.HeadGroupSpec.RayStartParams = overlay(spec.HeadGroupSpec.RayStartParams)
	for i := range spec.WorkerGroupSpecs {
		group := &spec.WorkerGroupSpecs[i]
		group.RayStartParams = overlay(group.RayStartParams)
	}
}
