package caching

import "sigs.k8s.io/controller-runtime/pkg/cache"

// PoolOptions are for the cache of RayClusterPools. They have one of their own, because the operator's cache must
// know at its start each kind that it does not select by label, and their CRD may come later or never.
func PoolOptions(namespaces []string) cache.Options {
	options := Options(namespaces)
	options.DefaultLabelSelector = nil
	options.ByObject = nil
	return options
}
