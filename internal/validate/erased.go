package validate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// The checks in this file are about tools that rewrite a whole object from KubeRay's Go types, and so erase every
// field that those types lack.

// kubeRayFields has, for objects within a spec, the fields that KubeRay's types have. Listing those and not ours
// covers the fields that we add later.
type kubeRayFields map[string][]string

var kubeRayClusterFields = kubeRayFields{
	"": {
		"authOptions", "autoscalerOptions", "enableInTreeAutoscaling", "gcsFaultToleranceOptions", "headGroupSpec",
		"headServiceAnnotations", "historyServerOptions", "managedBy", "networkPolicy", "rayVersion", "suspend",
		"tlsOptions", "upgradeStrategy", "workerGroupSpecs",
	},
	"gcsFaultToleranceOptions": {
		"backend", "externalStorageNamespace", "redisAddress", "redisPassword", "redisUsername", "storage",
	},
	"headGroupSpec": {
		"enableIngress", "headService", "ingressOptions", "labels", "rayStartParams", "resources", "serviceType",
		"template",
	},
	"headGroupSpec.ingressOptions": {"host", "path", "pathType", "tls"},
	"tlsOptions":                   {"enabled"},
	"upgradeStrategy":              {"type"},
}

var kubeRayServiceFields = kubeRayFields{
	"": {
		"deploymentUnhealthySecondThreshold", "excludeHeadPodFromServeSvc", "managedBy", "rayClusterConfig",
		"rayClusterDeletionDelaySeconds", "serveConfigV2", "serveService", "serviceUnhealthySecondThreshold", "suspend",
		"upgradeStrategy",
	},
	"upgradeStrategy": {"clusterUpgradeOptions", "type"},
	"upgradeStrategy.clusterUpgradeOptions": {
		"gatewayClassName", "intervalSeconds", "maxSurgePercent", "stepSizePercent",
	},
}

// asTree is a spec as JSON values. The conversion cannot fail, because the spec was decoded from JSON.
func asTree(spec any) map[string]any {
	tree, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(spec)
	return tree
}

func isDot(r rune) bool { return r == '.' }

// valueAt follows a path such as tlsOptions.issuerRef. It is nil if nothing is there.
func valueAt(tree map[string]any, dotted string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(tree, strings.FieldsFunc(dotted, isDot)...)
	return value
}

// lacking lists the fields that a spec sets and KubeRay's types lack.
func (known kubeRayFields) lacking(spec any) []string {
	tree := asTree(spec)
	var paths []string
	for parent, names := range known {
		object, _ := valueAt(tree, parent).(map[string]any)
		for name := range object {
			if !slices.Contains(names, name) {
				paths = append(paths, strings.TrimPrefix(parent+"."+name, "."))
			}
		}
	}
	slices.Sort(paths)
	return paths
}

func handedToMultiKueue(managedBy *string) bool {
	return managedBy != nil && *managedBy == rayv1.ManagedByMultiKueue
}

const (
	notCopied     = "is left out of the copy that MultiKueue runs: remove it, or use a queue without MultiKueue"
	codeNotCopied = "names stored code, which MultiKueue does not copy: use a remote URI, or a queue without MultiKueue"
)

// copiedCluster warns of what MultiKueue leaves out when it copies a cluster's spec to another Kubernetes cluster.
func (c *checker) copiedCluster(path *field.Path, spec *rayv1.RayClusterSpec, annotations map[string]string) {
	for _, name := range kubeRayClusterFields.lacking(spec) {
		c.Warnings.add(path.Child(name), notCopied)
	}

	unprotected := func(name string) {
		if !slices.Contains(requiredFields(annotations), name) {
			c.Warnings.add(path.Child(name), "is left out of the copy that MultiKueue 0.17 runs: list it in the "+
				"annotation %s, so that Ray does not start without it", rayv1.AnnotationRequiredFields)
		}
	}
	if rayspec.TLSEnabled(spec) {
		unprotected("tlsOptions")
	}
	if spec.NetworkPolicy != nil {
		unprotected("networkPolicy")
	}
}

// copiedJob does the same for the fields that only a job has.
func (c jobChecker) copiedJob() {
	if !handedToMultiKueue(c.job.ManagedBy) {
		return
	}
	if c.job.EnvSecret != "" {
		c.Warnings.add(c.path.Child("envSecret"), notCopied)
	}
	if c.job.FailurePolicy != nil {
		c.Warnings.add(c.path.Child("failurePolicy"), notCopied)
	}
	if c.job.Output != nil {
		c.Warnings.add(c.path.Child("output"), notCopied)
	}
	if rayspec.StoredCode(c.job) != "" {
		c.Warnings.add(c.path.Child("runtimeEnvYAML"), codeNotCopied)
	}
}

// copiedService does the same for the fields that only a service has.
func (c *checker) copiedService(spec *rayv1.RayServiceSpec) {
	if !handedToMultiKueue(spec.ManagedBy) {
		return
	}
	for _, name := range kubeRayServiceFields.lacking(spec) {
		c.Warnings.add(specPath.Child(name), notCopied)
	}
	if rayspec.StoredCodeList(spec.ServeConfigV2) != "" {
		c.Warnings.add(specPath.Child("serveConfigV2"), codeNotCopied)
	}
}

func requiredFields(annotations map[string]string) []string {
	return strings.Fields(strings.ReplaceAll(annotations[rayv1.AnnotationRequiredFields], ",", " "))
}

// erasures checks the cluster spec of an object that a user made. Annotations outlive the erasure of fields, so a
// user can list in one what the cluster must not run without.
func (c *checker) erasures(path *field.Path, spec *rayv1.RayClusterSpec, managedBy *string, annotations map[string]string) {
	if handedToMultiKueue(managedBy) {
		c.copiedCluster(path, spec, annotations)
	}

	required := requiredFields(annotations)
	if len(required) == 0 {
		return
	}
	tree := asTree(spec)
	for _, name := range required {
		if valueAt(tree, name) == nil {
			c.Faults.add(annotationPath(rayv1.AnnotationRequiredFields),
				"lists %q, which %s lacks. MultiKueue and KubeRay's clients erase fields that they do not know: "+
					"set the field again, or take it off the list", name, path)
		}
	}
}
