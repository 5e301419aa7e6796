package desired

import (
	corev1 "k8s.io/api/core/v1"
)

// restrictionsOf copies what a security context forbids but not what it grants, so that a sidecar
// passes the Pod Security level that the Ray container passes.
func restrictionsOf(context *corev1.SecurityContext) *corev1.SecurityContext {
	if context == nil {
		return nil
	}
	context = context.DeepCopy()
	context.Privileged = nil
	context.ProcMount = nil
	context.ReadOnlyRootFilesystem = nil
	if context.Capabilities != nil {
		context.Capabilities.Add = nil
	}
	return context
}
