package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// maxNameStem bounds the part of a job's name that comes from its script's.
const maxNameStem = 30

var notInAName = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]+`)

// buildJob makes the RayJob that the command line describes, but for its payload.
func (s *submission) buildJob(ctx context.Context, args []string) (*rayv1.RayJob, error) {
	s.shape.forgetUnsetFlags(s.shapeFlags)
	if err := s.checkPoolFlag(); err != nil {
		return nil, err
	}
	job, err := s.baseJob()
	if err != nil {
		return nil, err
	}

	spec := &job.Spec
	spec.Entrypoint = cmp.Or(entrypointOf(args), spec.Entrypoint)
	if spec.Entrypoint == "" {
		return nil, errors.New("there is no entrypoint: put it after --, as in `-- python train.py`")
	}

	job.Name = cmp.Or(s.name, job.Name, nameStem(args)+"-"+randomSuffix())
	job.Namespace = s.namespaceFor(job.Namespace)
	spec.JobID = cmp.Or(s.id, spec.JobID)
	spec.EntrypointNumCpus = cmp.Or(s.cpus, spec.EntrypointNumCpus)
	spec.EntrypointNumGpus = cmp.Or(s.gpus, spec.EntrypointNumGpus)
	spec.EntrypointResources = cmp.Or(s.resources, spec.EntrypointResources)
	s.output.turnOn(spec)
	if err := s.checkPooledJob(spec); err != nil {
		return nil, err
	}
	if err := errors.Join(s.setRetries(spec), s.checkSchedule(job)); err != nil {
		return nil, err
	}
	return job, s.fillIn(ctx, job)
}

func (s *submission) setRetries(spec *rayv1.RayJobSpec) error {
	if s.retries < 0 || s.disruptions < 0 {
		return errors.New("--retries and --disruption-retries cannot be negative: give 0 for none")
	}
	if rayspec.SharesCluster(spec) && s.retries+s.disruptions > 0 {
		return errors.New("a job is retried on a new cluster: leave out the retries, or the existing cluster")
	}

	if s.flags.Changed(retriesFlag) {
		spec.BackoffLimit = new(s.retries)
	}
	if s.flags.Changed(disruptionsFlag) {
		spec.FailurePolicy = cmp.Or(spec.FailurePolicy, &rayv1.FailurePolicy{})
		spec.FailurePolicy.DisruptionLimit = new(s.disruptions)
	}
	return nil
}

// baseJob is the job in --filename, or a job on --ray-cluster or --pool, or one whose new cluster is still to be added.
func (s *submission) baseJob() (*rayv1.RayJob, error) {
	if s.file != "" {
		if err := s.ignoreShapeFlags(); err != nil {
			return nil, err
		}
		return s.readJob()
	}
	if flag := firstGiven(s.shapeFlags); flag != "" && s.cluster != "" {
		return nil, fmt.Errorf("%s describes a new cluster, so it cannot be used with --ray-cluster", flag)
	}

	job := &rayv1.RayJob{
		ObjectMeta: metav1.ObjectMeta{Labels: s.shape.Labels, Annotations: s.shape.Annotations},
		Spec:       rayv1.RayJobSpec{SubmissionMode: rayv1.HTTPMode},
	}
	if s.cluster != "" {
		job.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: s.cluster}
	}
	if s.pool != "" {
		job.Spec.ClusterSelector = map[string]string{rayv1.LabelPool: s.pool}
	}
	return job, nil
}

// ignoreShapeFlags lets scripts for KubeRay's plugin pass them beside a file. A flag that promises safety is refused.
func (s *submission) ignoreShapeFlags() error {
	if ptr.Deref(s.shape.TLS, false) || ptr.Deref(s.shape.Auth, false) {
		return errors.New("--tls and --auth cannot be used with --filename: put tlsOptions and authOptions in the file")
	}
	s.shapeFlags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			s.say("Warning: --%s is ignored, because %s describes the job and its cluster", flag.Name, s.file)
		}
	})
	return nil
}

func (s *submission) readJob() (*rayv1.RayJob, error) {
	documents, err := s.readManifests(s.file)
	if err != nil {
		return nil, err
	}
	documents = slices.DeleteFunc(documents, func(document manifest.Document) bool { return document.Kind != rayv1.KindRayJob })
	if len(documents) != 1 {
		return nil, fmt.Errorf("%s has %d RayJobs: it needs one", s.file, len(documents))
	}

	job, ok := documents[0].Object.(*rayv1.RayJob)
	if !ok {
		return nil, fmt.Errorf("%s: %s", s.file, documents[0].Faults)
	}
	s.fileKeepsCluster = saysToKeepCluster(documents[0]) && !rayspec.UsesPool(&job.Spec)

	// manifest.Read gives a placeholder name to an object that has only a generateName.
	if job.GenerateName != "" && strings.HasSuffix(job.Name, desired.PlaceholderSuffix) {
		job.Name = job.GenerateName + randomSuffix()
	}
	return job, nil
}

// saysToKeepCluster asks a RayJob's manifest, since a RayJob cannot tell false from unset.
func saysToKeepCluster(job manifest.Document) bool {
	shutsDown, stated, _ := unstructured.NestedBool(job.Fields, "spec", "shutdownAfterJobFinishes")
	return stated && !shutsDown
}

func randomSuffix() string { return rand.String(desired.SuffixLength) }

// entrypointOf keeps each word whole. A single word is a whole shell command.
func entrypointOf(words []string) string {
	if len(words) == 1 {
		return words[0]
	}

	var quoted []string
	for _, word := range words {
		quoted = append(quoted, asShellWord(word))
	}
	return strings.Join(quoted, " ")
}

// nameStem names a job after the first Python script in its entrypoint.
func nameStem(words []string) string {
	const fallback = "job"
	at := slices.IndexFunc(words, func(word string) bool { return plainWord.MatchString(word) && strings.HasSuffix(word, ".py") })
	if at < 0 {
		return fallback
	}

	script := strings.TrimSuffix(filepath.Base(words[at]), ".py")
	stem := notInAName.ReplaceAllString(strings.ToLower(script), "-")
	stem = stem[:min(len(stem), maxNameStem)]
	return cmp.Or(strings.Trim(stem, "-"), fallback)
}
