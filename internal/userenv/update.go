package userenv

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
)

// Hide adds variables that no object may hold. Those that the flags set are left as the flags have them.
func (e *Env) Hide(variables map[string]string) error {
	for name, value := range variables {
		if !e.Sets(name) {
			e.hidden[name] = value
		}
	}
	if len(e.hidden) > 0 && e.SecretName == "" {
		e.SecretName = codestore.NewEnvName()
	}
	return codestore.CheckEnv(e.hidden)
}

// UpdateCluster is AddToCluster for a cluster that may have variables already. Those stay, unless they are set again
// or named in unset. It returns the Env to store, whose one Secret replaces the cluster's.
func (e *Env) UpdateCluster(ctx context.Context, store codestore.Store, spec *rayv1.RayClusterSpec, unset []string) (*Env, error) {
	isUnset := func(variable corev1.EnvVar) bool { return slices.Contains(unset, variable.Name) }
	for _, pod := range podsOf(spec) {
		pod.Containers[0].Env = slices.DeleteFunc(pod.Containers[0].Env, isUnset)
	}
	if len(e.hidden) == 0 && len(unset) == 0 {
		e.AddToCluster(spec)
		return e, nil
	}

	earlier, err := hiddenIn(ctx, store, spec)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(earlier, func(name, _ string) bool { return slices.Contains(unset, name) })
	merged := *e
	merged.hidden = maps.Clone(e.hidden)
	merged.SecretName = ""
	if err := errors.Join(merged.Hide(earlier), merged.Reuse(ctx, store, spec)); err != nil {
		return nil, err
	}

	for _, pod := range podsOf(spec) {
		pod.Containers[0].EnvFrom = slices.DeleteFunc(pod.Containers[0].EnvFrom, func(from corev1.EnvFromSource) bool {
			return isStored(from) && from.SecretRef.Name != merged.SecretName
		})
	}
	merged.AddToCluster(spec)
	return &merged, nil
}

// hiddenIn reads the variables that a cluster's head gets from stored Secrets. One that is gone gives none.
func hiddenIn(ctx context.Context, store codestore.Store, spec *rayv1.RayClusterSpec) (map[string]string, error) {
	variables := map[string]string{}
	pods := podsOf(spec)
	if len(pods) == 0 {
		return variables, nil
	}

	head := pods[0].Containers[0]
	for _, from := range head.EnvFrom {
		if !isStored(from) {
			continue
		}
		stored, err := store.Env(ctx, from.SecretRef.Name)
		if err != nil && !errors.Is(err, codestore.ErrMissing) {
			return nil, err
		}
		maps.Copy(variables, stored)
	}
	for _, overriding := range head.Env {
		delete(variables, overriding.Name)
	}
	return variables, nil
}

// HasStored reports whether a cluster's head gets variables from a stored Secret.
func HasStored(spec *rayv1.RayClusterSpec) bool {
	pods := podsOf(spec)
	return len(pods) > 0 && slices.ContainsFunc(pods[0].Containers[0].EnvFrom, isStored)
}

func isStored(from corev1.EnvFromSource) bool {
	return from.SecretRef != nil && codestore.IsEnvName(from.SecretRef.Name)
}
