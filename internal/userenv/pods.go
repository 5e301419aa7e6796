package userenv

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// AddToCluster gives everything to each pod of a cluster that is made for its own sake.
func (e *Env) AddToCluster(spec *rayv1.RayClusterSpec) {
	for _, pod := range podsOf(spec) {
		e.AddToPod(pod)
	}
}

// AddToPod is AddToCluster for one group.
func (e *Env) AddToPod(pod *corev1.PodSpec) {
	e.addReferences(pod)
	for _, name := range sortedKeys(e.plain) {
		// Kubernetes would expand $(NAME), and reads $$ as $.
		setVariable(&pod.Containers[0], corev1.EnvVar{Name: name, Value: strings.ReplaceAll(e.plain[name], "$", "$$")})
	}
}

// AddReferences gives the cluster of a job or a service all but the plain variables, which go by AddToRuntimeEnv.
func (e *Env) AddReferences(spec *rayv1.RayClusterSpec) {
	for _, pod := range podsOf(spec) {
		e.addReferences(pod)
	}
}

// podsOf leaves out a group with no container, which the validator refuses.
func podsOf(spec *rayv1.RayClusterSpec) []*corev1.PodSpec {
	var pods []*corev1.PodSpec
	for _, group := range rayspec.Groups(spec) {
		if len(group.Template.Spec.Containers) > 0 {
			pods = append(pods, &group.Template.Spec)
		}
	}
	return pods
}

func (e *Env) addReferences(pod *corev1.PodSpec) {
	container := &pod.Containers[0]
	for _, secret := range e.wholeSecrets {
		addWholeSecret(container, secret)
	}
	if e.SecretName != "" {
		addWholeSecret(container, e.SecretName)
		// A variable in env would win over the Secret's.
		container.Env = slices.DeleteFunc(container.Env, func(own corev1.EnvVar) bool {
			_, isReplaced := e.hidden[own.Name]
			return isReplaced
		})
	}

	for _, name := range sortedKeys(e.keys) {
		setVariable(container, corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{
				LocalObjectReference: corev1.LocalObjectReference{Name: e.keys[name].secret},
				Key:                  e.keys[name].key,
			},
		}})
	}
	for _, mounted := range e.volumes {
		mounted.mountIn(pod)
	}
}

func addWholeSecret(container *corev1.Container, name string) {
	if hasWholeSecret(container, name) {
		return
	}
	reference := &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}
	container.EnvFrom = append(container.EnvFrom, corev1.EnvFromSource{SecretRef: reference})
}

func hasWholeSecret(container *corev1.Container, name string) bool {
	return slices.ContainsFunc(container.EnvFrom, func(from corev1.EnvFromSource) bool {
		return from.SecretRef != nil && from.SecretRef.Name == name && from.Prefix == ""
	})
}

func setVariable(container *corev1.Container, variable corev1.EnvVar) {
	container.Env = replace(container.Env, func(own corev1.EnvVar) bool { return own.Name == variable.Name }, variable)
}

// replace puts an entry in the place of those that match, or else last. Another order would be a change to the pod.
func replace[T any](entries []T, matches func(T) bool, entry T) []T {
	at := slices.IndexFunc(entries, matches)
	if at < 0 {
		return append(entries, entry)
	}
	return slices.Insert(slices.DeleteFunc(entries, matches), at, entry)
}

// CheckExisting refuses the Secrets and volumes that some pods of a cluster lack, since a job cannot add them.
func (e *Env) CheckExisting(cluster *rayv1.RayCluster) error {
	lacking := e.Lacking(&cluster.Spec)
	if lacking == "" {
		return nil
	}
	const format = "the pods of cluster %s do not all have %s, and a job cannot add to pods that are running: " +
		"give that to `kubectl ray create cluster`, or leave out --ray-cluster so that the job gets its own cluster. " +
		"--env and --env-file work on any cluster"
	return fmt.Errorf(format, cluster.Name, lacking)
}

// Lacking names the flags for Secrets and volumes that some pods of a cluster do not meet, or is empty.
func (e *Env) Lacking(spec *rayv1.RayClusterSpec) string {
	var lacking []string
	for _, pod := range podsOf(spec) {
		lacking = append(lacking, e.lackingIn(pod)...)
	}
	slices.Sort(lacking)
	return strings.Join(slices.Compact(lacking), ", ")
}

// lackingIn lists the flags that a pod does not meet.
func (e *Env) lackingIn(pod *corev1.PodSpec) []string {
	var lacking []string
	container := &pod.Containers[0]
	for _, secret := range e.wholeSecrets {
		if !hasWholeSecret(container, secret) {
			lacking = append(lacking, "--secret "+secret)
		}
	}
	for name, entry := range e.keys {
		if !entry.isVariableOf(container, name) {
			lacking = append(lacking, fmt.Sprintf("--secret %s=%s/%s", name, entry.secret, entry.key))
		}
	}
	for _, mounted := range e.volumes {
		if !mounted.isMountedIn(pod) {
			lacking = append(lacking, "--volume "+mounted.String())
		}
	}
	return lacking
}

func (k secretKey) isVariableOf(container *corev1.Container, name string) bool {
	for _, own := range slices.Backward(container.Env) {
		if own.Name != name {
			continue
		}
		if own.ValueFrom == nil || own.ValueFrom.SecretKeyRef == nil {
			return false
		}
		return k == secretKey{secret: own.ValueFrom.SecretKeyRef.Name, key: own.ValueFrom.SecretKeyRef.Key}
	}
	return name == k.key && hasWholeSecret(container, k.secret)
}
