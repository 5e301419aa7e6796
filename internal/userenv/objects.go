package userenv

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// CheckObjects fails if a Secret, a key or a ConfigMap does not exist. It passes over what the user may not read.
func (e *Env) CheckObjects(ctx context.Context, reader client.Reader, namespace string) error {
	keysOfSecrets := map[string][]string{}
	for _, name := range e.wholeSecrets {
		keysOfSecrets[name] = nil
	}

	var faults []error
	for _, mounted := range e.volumes {
		switch mounted.kind {
		case kindSecret:
			keysOfSecrets[mounted.name] = nil
		case kindConfigMap:
			err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: mounted.name}, &corev1.ConfigMap{})
			faults = append(faults, explainRead(err, "ConfigMap", mounted.name, namespace))
		}
	}

	for _, name := range sortedKeys(e.keys) {
		entry := e.keys[name]
		keysOfSecrets[entry.secret] = append(keysOfSecrets[entry.secret], entry.key)
	}
	for _, name := range sortedKeys(keysOfSecrets) {
		faults = append(faults, checkSecret(ctx, reader, client.ObjectKey{Namespace: namespace, Name: name}, keysOfSecrets[name]))
	}
	return errors.Join(faults...)
}

func checkSecret(ctx context.Context, reader client.Reader, name client.ObjectKey, keys []string) error {
	secret := &corev1.Secret{}
	if err := reader.Get(ctx, name, secret); err != nil {
		return explainRead(err, "Secret", name.Name, name.Namespace)
	}

	var faults []error
	for _, key := range keys {
		if _, exists := secret.Data[key]; !exists {
			faults = append(faults, fmt.Errorf("the Secret %s has no key %s: add it, or use one of [%s]",
				name.Name, key, strings.Join(sortedKeys(secret.Data), ", ")))
		}
	}
	return errors.Join(faults...)
}

func explainRead(err error, kind, name, namespace string) error {
	switch {
	case err == nil || apierrors.IsForbidden(err):
		return nil
	case apierrors.IsNotFound(err):
		return fmt.Errorf("there is no %s %s in namespace %s: check the name, or have it created", kind, name, namespace)
	}
	return fmt.Errorf("reading the %s %s: %w", kind, name, err)
}

// ClaimWarnings says which claims may keep the pods of a cluster from starting.
func (e *Env) ClaimWarnings(ctx context.Context, reader client.Reader, namespace string, spec *rayv1.RayClusterSpec) []string {
	var warnings []string
	for _, mounted := range e.volumes {
		if mounted.kind != kindClaim {
			continue
		}
		claim := &corev1.PersistentVolumeClaim{}
		err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: mounted.name}, claim)

		switch {
		case apierrors.IsNotFound(err):
			const format = "there is no PersistentVolumeClaim %s in namespace %s: the pods wait until it is created"
			warnings = append(warnings, fmt.Sprintf(format, mounted.name, namespace))
		case err == nil && isForOneNode(claim) && mostPodsWith(mounted.source, spec) > 1:
			const format = "the claim %s is %s, so some of the pods that share it may never start: " +
				"use a ReadWriteMany claim, or a cluster with no workers"
			warnings = append(warnings, fmt.Sprintf(format, mounted.name, claim.Spec.AccessModes[0]))
		}
	}
	return slices.Compact(warnings)
}

func isForOneNode(claim *corev1.PersistentVolumeClaim) bool {
	modes := claim.Spec.AccessModes
	return len(modes) > 0 && !slices.Contains(modes, corev1.ReadWriteMany) && !slices.Contains(modes, corev1.ReadOnlyMany)
}

// mostPodsWith counts an autoscaling group at its maximum.
func mostPodsWith(claim source, spec *rayv1.RayClusterSpec) int {
	count := 0
	for _, group := range rayspec.Groups(spec) {
		hasClaim := slices.ContainsFunc(group.Template.Spec.Volumes, func(v corev1.Volume) bool { return sourceOf(v) == claim })
		switch {
		case hasClaim && group.IsHead():
			count++
		case hasClaim && rayspec.Autoscaling(spec):
			_, most := group.Bounds()
			count += most * group.Hosts()
		case hasClaim:
			count += group.WantedPods()
		}
	}
	return count
}

// Reuse takes the Secret that a cluster's spec already names, if it holds the same hidden variables. A new name would
// change the pods. Call it before AddReferences.
func (e *Env) Reuse(ctx context.Context, store codestore.Store, current *rayv1.RayClusterSpec) error {
	pods := podsOf(current)
	if e.SecretName == "" || len(pods) == 0 {
		return nil
	}

	for _, from := range pods[0].Containers[0].EnvFrom {
		if from.SecretRef == nil || !codestore.IsEnvName(from.SecretRef.Name) {
			continue
		}
		stored, err := store.Env(ctx, from.SecretRef.Name)
		isUnusable := errors.Is(err, codestore.ErrMissing) || errors.Is(err, codestore.ErrDamaged) || apierrors.IsForbidden(err)
		if err != nil && !isUnusable {
			return err
		}
		if maps.Equal(stored, e.hidden) {
			e.SecretName = from.SecretRef.Name
			e.isReused = true
			return nil
		}
	}
	return nil
}

// Store creates the Secret that the pods name, if there is one.
func (e *Env) Store(ctx context.Context, store codestore.Store) error {
	switch {
	case e.SecretName == "":
		return nil
	case e.isReused:
		return store.Keep(ctx, e.SecretName)
	}
	return store.PutEnv(ctx, e.SecretName, e.hidden)
}
