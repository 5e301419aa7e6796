// Package rerun makes a new RayJob from an old one, for the plugin and the console.
package rerun

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/desired"
)

// maxStem leaves room for a suffix in a job's name, which has at most 47 characters.
const maxStem = 41

// generatedSuffix ends a name that the plugin or a cron job made. A random one has no vowels.
var generatedSuffix = regexp.MustCompile(`-([bcdfghjklmnpqrstvwxz2456789]{5}|\d{8,})$`)

// notInherited starts each key of a label or an annotation that ties a job to its maker, or to one run.
// A GitOps tool would prune a copy that had its keys.
var notInherited = []string{
	rayv1.LabelCronJob, rayv1.AnnotationScheduledTime, rayv1.AnnotationLogWanted, rayv1.AnnotationOutputFetched,
	corev1.LastAppliedConfigAnnotation,
	"argocd.argoproj.io/", "kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/", "meta.helm.sh/",
}

// Copy gives a job that will start afresh. An empty name asks for one that is made from the old one.
func Copy(old *rayv1.RayJob, name string) *rayv1.RayJob {
	stem := generatedSuffix.ReplaceAllString(old.Name, "")
	stem = strings.TrimRight(stem[:min(len(stem), maxStem)], "-")

	job := &rayv1.RayJob{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   old.Namespace,
			Name:        cmp.Or(name, withSuffix(stem)),
			Labels:      inherited(old.Labels),
			Annotations: inherited(old.Annotations),
		},
		Spec: *old.Spec.DeepCopy(),
	}
	job.Spec.Stop = false
	job.Spec.Suspend = false
	if job.Spec.JobID != "" {
		job.Spec.JobID = withSuffix(job.Name)
	}
	return job
}

func inherited(marks map[string]string) map[string]string {
	marks = maps.Clone(marks)
	maps.DeleteFunc(marks, func(key, _ string) bool {
		tied := slices.ContainsFunc(notInherited, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
		return tied || slices.Contains(kueuesOwnKeys, key)
	})
	return marks
}

func withSuffix(stem string) string { return stem + "-" + rand.String(desired.SuffixLength) }

// StoredKeys names the stored code and variables that a job needs.
func StoredKeys(job *rayv1.RayJob) ([]string, error) {
	spec, err := json.Marshal(job.Spec)
	if err != nil {
		return nil, err
	}
	return codestore.KeysIn(string(spec)), nil
}
