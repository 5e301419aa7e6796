package plugin

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/workdir"
)

// submission is one `job submit`. The RayJob that it makes holds the cluster and records the outcome; the job itself
// is sent from here, because only this machine has the files.
type submission struct {
	*app
	flags, shapeFlags *pflag.FlagSet
	shape             clusterShape

	file, name, cluster, id, workingDir           string
	runtimeEnvFile, runtimeEnvJSON, metadataJSON  string
	address, headers, verify, resources, logStyle string
	cpus, gpus                                    float64
	memory                                        int64
	ttl                                           int32
	timeout                                       time.Duration
	noWait, dryRun, verbose                       bool

	job      *rayv1.RayJob
	request  map[string]any
	packages []workdir.Package
	session  ray.Session
	// hangUp closes the tunnel that the session goes through, if there is one.
	hangUp func()
}

func (a *app) submitCommand() *cobra.Command {
	s := &submission{app: a, shapeFlags: pflag.NewFlagSet("", pflag.ContinueOnError), hangUp: func() {}}
	command := &cobra.Command{Use: "submit [flags] -- ENTRYPOINT", Short: "Run a command on Ray, with local files, and show its output",
		Long: "Run a command on a new or an existing cluster, show its output, and exit with its exit code.\n" +
			"The working directory is uploaded without what .gitignore and .rayignore list. Ray takes up to 100 MiB, zipped.",
		Example: "  kubectl ray job submit --working-dir . --ttl-seconds-after-finished 0 -- python train.py\n  kubectl ray job submit -c dev --working-dir . -- python train.py",
		RunE:    func(command *cobra.Command, args []string) error { return s.run(command.Context(), args) }}
	s.shape.bind(s.shapeFlags)
	flags := command.Flags()
	s.flags = flags
	flags.AddFlagSet(s.shapeFlags)
	flags.StringVarP(&s.file, "filename", "f", "", "A RayJob in InteractiveMode to create.")
	flags.StringVar(&s.name, "name", "", "The RayJob's name. The default is made from the entrypoint.")
	a.clusterFlag(command, &s.cluster, "Run on this existing cluster.")
	flags.StringVar(&s.workingDir, "working-dir", "", "A directory or zip file to upload, or a remote URI.")
	flags.StringVar(&s.id, "submission-id", "", "The job's id in Ray.")
	flags.StringVar(&s.runtimeEnvFile, "runtime-env", "", "A YAML file with the runtime environment.")
	flags.StringVar(&s.runtimeEnvJSON, "runtime-env-json", "", "The runtime environment, as JSON.")
	flags.StringVar(&s.metadataJSON, "metadata-json", "", "Metadata for the job, as a JSON object.")
	flags.Float64Var(&s.cpus, "entrypoint-num-cpus", 0, "CPUs to reserve for the entrypoint.")
	flags.Float64Var(&s.gpus, "entrypoint-num-gpus", 0, "GPUs to reserve for it.")
	flags.Int64Var(&s.memory, "entrypoint-memory", 0, "Bytes of memory to reserve for it.")
	flags.StringVar(&s.resources, "entrypoint-resources", "", "Other resources to reserve for it, as a JSON object.")
	flags.StringVar(&s.address, "address", "", "The dashboard's URL. The default is a tunnel through Kubernetes.")
	flags.StringVar(&s.headers, "headers", "", "Headers for the dashboard, as a JSON object.")
	flags.StringVar(&s.verify, "verify", "true", "Whether to verify the certificate at --address, or a file or directory of CAs to verify it with.")
	flags.Int32Var(&s.ttl, "ttl-seconds-after-finished", 0, "Delete the cluster this long after the job ends. Without it the cluster stays.")
	flags.DurationVar(&s.timeout, "timeout", 0, "How long to wait for the cluster. The default is no limit.")
	flags.BoolVar(&s.noWait, "no-wait", false, "Return once Ray has the job.")
	flags.BoolVar(&s.dryRun, "dry-run", false, "Print the RayJob, and create nothing.")
	flags.BoolVarP(&s.verbose, "verbose", "v", false, "Tell more of each step.")
	flags.StringVar(&s.logStyle, "log-style", "auto", "Accepted for KubeRay's sake. The job's output is printed as it is.")
	flags.String("log-color", "auto", "The same.")
	command.MarkFlagsMutuallyExclusive("runtime-env", "runtime-env-json")
	command.MarkFlagsMutuallyExclusive("filename", "ray-cluster")
	command.MarkFlagsMutuallyExclusive("ray-cluster", "ttl-seconds-after-finished")
	return command
}

func (s *submission) run(ctx context.Context, args []string) error {
	if err := s.describeJob(args); err != nil {
		return err
	}
	if s.dryRun {
		return s.printYAML(s.job)
	}
	if err := errors.Join(s.describeRequest(), s.describeSession()); err != nil {
		return err
	}
	if err := s.connect(); err != nil {
		return err
	}
	if s.cluster != "" {
		if _, err := s.clusterOf(ctx, s.cluster); err != nil {
			return err
		}
	}
	if err := s.create(ctx, s.job); err != nil {
		return err
	}
	s.say("%s created", targetOf(s.job))
	defer func() { s.hangUp() }()
	if err := s.send(ctx); err != nil {
		// Nothing else would ever submit it, so its cluster would wait for ever.
		if s.job.Status.EndTime == nil && s.client.Delete(context.WithoutCancel(ctx), s.job) == nil {
			s.say("%s deleted, since the job was not submitted", targetOf(s.job))
		}
		return err
	}
	if s.noWait {
		s.print("%s submitted as %s", targetOf(s.job), s.job.Spec.JobID)
		return nil
	}
	return s.follow(ctx)
}

var (
	plainWord  = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	notInAName = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]+`)
)

// entrypointOf keeps each word whole. A single word is a whole shell command.
func entrypointOf(words []string) string {
	words = slices.Clone(words)
	for i, word := range words {
		if len(words) > 1 && !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

func nameFor(words []string) string {
	stem := "job"
	if i := slices.IndexFunc(words, func(word string) bool { return plainWord.MatchString(word) && strings.HasSuffix(word, ".py") }); i >= 0 {
		name := notInAName.ReplaceAllString(strings.ToLower(strings.TrimSuffix(filepath.Base(words[i]), ".py")), "-")
		stem = cmp.Or(strings.Trim(name[:min(len(name), 30)], "-"), stem)
	}
	return stem + "-" + rand.String(desired.SuffixLength)
}

func (s *submission) describeJob(args []string) (err error) {
	s.job = &rayv1.RayJob{ObjectMeta: metav1.ObjectMeta{Labels: s.shape.Labels, Annotations: s.shape.Annotations}, Spec: rayv1.RayJobSpec{SubmissionMode: rayv1.InteractiveMode}}
	switch flag := changedAmong(s.shapeFlags); {
	case flag != "" && s.file+s.cluster != "":
		return fmt.Errorf("%s describes a new cluster, so it cannot be used with --filename or --ray-cluster", flag)
	case s.file != "":
		s.job, err = s.readJob()
	case s.cluster != "":
		s.job.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: s.cluster}
	default:
		s.job.Spec.RayClusterSpec = &rayv1.RayClusterSpec{}
		*s.job.Spec.RayClusterSpec, err = s.shape.spec()
	}
	if err != nil {
		return err
	}
	job, spec := s.job, &s.job.Spec
	if spec.Entrypoint = cmp.Or(entrypointOf(args), spec.Entrypoint); spec.Entrypoint == "" {
		return errors.New("there is no entrypoint: put it after --, as in `-- python train.py`")
	}
	job.Name, job.Namespace = cmp.Or(s.name, job.Name, nameFor(args)), s.namespace(job.Namespace)
	spec.JobID = cmp.Or(s.id, spec.JobID, job.Name+"-"+rand.String(desired.SuffixLength))
	spec.EntrypointNumCpus, spec.EntrypointNumGpus = cmp.Or(s.cpus, spec.EntrypointNumCpus), cmp.Or(s.gpus, spec.EntrypointNumGpus)
	spec.EntrypointResources = cmp.Or(s.resources, spec.EntrypointResources)
	if s.flags.Changed("ttl-seconds-after-finished") {
		spec.ShutdownAfterJobFinishes, spec.TTLSecondsAfterFinished = true, s.ttl
	}
	return s.check(job)
}

func (s *submission) readJob() (*rayv1.RayJob, error) {
	documents, err := s.readManifests(s.file)
	if err != nil {
		return nil, err
	}
	documents = slices.DeleteFunc(documents, func(d manifest.Document) bool { return d.Kind != rayv1.KindRayJob })
	if len(documents) != 1 {
		return nil, fmt.Errorf("%s has %d RayJobs: it needs one", s.file, len(documents))
	}
	job, ok := documents[0].Object.(*rayv1.RayJob)
	if !ok {
		return nil, fmt.Errorf("%s: %s", s.file, documents[0].Faults)
	} else if job.Spec.SubmissionMode != rayv1.InteractiveMode {
		return nil, fmt.Errorf("%s: spec.submissionMode must be InteractiveMode; use `kubectl apply` for any other", s.file)
	}
	if job.GenerateName != "" && strings.HasSuffix(job.Name, "xxxxx") {
		job.Name = job.GenerateName + rand.String(desired.SuffixLength)
	}
	return job, nil
}

// describeRequest packs the files first, so that a mistake costs no cluster. The runtime environment, which may hold
// secrets, goes to Ray alone.
func (s *submission) describeRequest() error {
	job := s.job.DeepCopy()
	job.Status.JobID, job.Spec.RuntimeEnvYAML = job.Spec.JobID, cmp.Or(s.runtimeEnvJSON, job.Spec.RuntimeEnvYAML)
	if s.runtimeEnvFile != "" {
		text, err := s.readText(s.runtimeEnvFile)
		if job.Spec.RuntimeEnvYAML = string(text); err != nil {
			return err
		}
	}
	if s.metadataJSON != "" && json.Unmarshal([]byte(s.metadataJSON), &job.Spec.Metadata) != nil {
		return errors.New(`--metadata-json is no JSON object of texts: write it as in {"team": "vision"}`)
	}
	env, err := rayspec.RuntimeEnv(&job.Spec)
	if err != nil {
		return errors.New("the runtime environment is no mapping: write it as in {\"pip\": [\"requests\"]}")
	}
	if env == nil {
		env = map[string]any{}
	}
	if s.workingDir != "" {
		env["working_dir"] = s.workingDir
	}
	_ = json.Unmarshal([]byte(desired.JobBuilder{Job: job}.Request()), &s.request)
	if s.request["runtime_env"] = env; s.memory > 0 {
		s.request["entrypoint_memory"] = s.memory
	}
	return s.localize(env)
}

// localize replaces the local paths in a runtime environment, as Ray's own client does.
func (s *submission) localize(env map[string]any) (err error) {
	var excludes []string
	patterns, _ := env["excludes"].([]any)
	for _, pattern := range patterns {
		excludes = append(excludes, fmt.Sprint(pattern))
	}
	pack := func(value any, module bool) any {
		path, local := value.(string)
		if !local || strings.Contains(path, "://") || err != nil {
			return value
		}
		var packed workdir.Package
		packed, err = workdir.Pack(path, excludes, module)
		s.packages = append(s.packages, packed)
		return packed.URI()
	}
	if dir, set := env["working_dir"]; set {
		env["working_dir"] = pack(dir, false)
	}
	modules, _ := env["py_modules"].([]any)
	for i, module := range modules {
		modules[i] = pack(module, true)
	}
	for _, key := range []string{"pip", "uv", "conda"} {
		path, _ := env[key].(string)
		if err != nil || path == "" || key == "conda" && !strings.HasSuffix(path, ".yml") && !strings.HasSuffix(path, ".yaml") {
			continue
		}
		var text []byte
		if text, err = s.readText(path); err == nil && key == "conda" {
			env[key], err = rayspec.RuntimeEnv(&rayv1.RayJobSpec{RuntimeEnvYAML: string(text)})
		} else {
			env[key] = strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
		}
	}
	return err
}

func (s *submission) describeSession() error {
	var headers map[string]string
	if s.headers != "" && json.Unmarshal([]byte(s.headers), &headers) != nil {
		return errors.New(`--headers is no JSON object of texts: write it as in {"Cookie": "a=b"}`)
	}
	s.session = ray.Session{Headers: http.Header{}, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{}}}
	for name, value := range headers {
		s.session.Headers.Set(name, value)
	}
	// Scripts for KubeRay's plugin name the end of its tunnel.
	if s.address = strings.TrimSuffix(s.address, "/"); s.address == "http://localhost:8265" {
		s.address = ""
	}
	switch config := s.session.Transport.TLSClientConfig; strings.ToLower(s.verify) {
	case "true":
	case "false":
		config.InsecureSkipVerify = true
	default:
		config.RootCAs = x509.NewCertPool()
		inDirectory, _ := filepath.Glob(filepath.Join(s.verify, "*"))
		found := false
		for _, path := range append(inDirectory, s.verify) {
			text, _ := os.ReadFile(path)
			found = config.RootCAs.AppendCertsFromPEM(text) || found
		}
		if !found {
			return fmt.Errorf("--verify %s holds no certificate: give true, false, or a file or directory of CAs", s.verify)
		}
	}
	return nil
}
