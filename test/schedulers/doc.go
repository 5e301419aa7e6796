// Package schedulers pins the API types that `make scheduler-crds` turns into the CRDs in crds/. Volcano generates
// its own CRD from these types in the same way. The workload API is built into Kubernetes 1.36, so its CRDs are stand-ins
// with the true fields. scheduler-plugins' CRD is copied from its module. All three projects are under Apache-2.0.
package schedulers

import (
	_ "k8s.io/api/scheduling/v1alpha2"
	_ "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
)
