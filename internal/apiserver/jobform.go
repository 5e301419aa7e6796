package apiserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/owner"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/teamdefaults"
)

// What the form starts from where the team has no default.
const (
	builtInImage  = "rayproject/ray:2.54.0"
	builtInCPU    = "2"
	builtInMemory = "4Gi"
)

// jobForm is what the console asks about a job.
type jobForm struct {
	Name           string `json:"name"`
	Entrypoint     string `json:"entrypoint"`
	RuntimeEnvYAML string `json:"runtimeEnvYAML"`
	// Cluster names an existing cluster, and Pool a pool. If both are empty, the other fields describe a new cluster.
	Cluster string            `json:"cluster"`
	Pool    string            `json:"pool"`
	Image   string            `json:"image"`
	Workers int32             `json:"workers"`
	Head    teamdefaults.Size `json:"head"`
	Worker  teamdefaults.Size `json:"worker"`
	// From is set if the job is a copy of another, with the changes that the other fields ask for.
	From *original `json:"from,omitempty"`
}

// formStart is the form before the user has typed anything.
type formStart struct {
	Form jobForm `json:"form"`
	// The team's defaults that the form has no field for, as a job gets them on a new cluster and on an existing one.
	// A pool's cluster counts as an existing one.
	OnNewCluster      teamdefaults.Used `json:"onNewCluster"`
	OnExistingCluster teamdefaults.Used `json:"onExistingCluster"`
	Warnings          []string          `json:"warnings"`
	// Kept lists what a copy takes from its original, and the form has no field for.
	Kept []string `json:"kept,omitempty"`
	// Group names the original's worker group that the form's fields describe.
	Group string `json:"group,omitempty"`
}

func startJobForm(w http.ResponseWriter, request *http.Request, c *caller) error {
	defaults, warnings, err := readDefaults(request, c)
	if err != nil {
		return err
	}

	start := formStart{Form: startingForm(defaults), Warnings: warnings}
	_, start.OnNewCluster, err = start.Form.job(defaults)
	if err != nil {
		return err
	}
	_, start.OnExistingCluster, err = jobForm{Cluster: "any"}.job(defaults)
	if err != nil {
		return err
	}

	if name := request.URL.Query().Get("from"); name != "" {
		if err := start.copyFrom(request, c, original{Name: name}); err != nil {
			return err
		}
	}
	return reply(w, start)
}

func submitJobForm(w http.ResponseWriter, request *http.Request, c *caller) error {
	body, err := readBody(w, request, c)
	if err != nil {
		return err
	}
	if err := c.memory.grow(copiesOfText * int64(len(body))); err != nil {
		return err
	}
	defaults, _, err := readDefaults(request, c)
	if err != nil {
		return err
	}

	job, err := jobFromBody(request, c, body, defaults)
	if err != nil {
		return err
	}

	job.Namespace = request.PathValue("namespace")
	owner.Set(job, c.name)
	if err := c.Create(request.Context(), job); err != nil {
		return err
	}
	return reply(w, job)
}

func jobFromBody(request *http.Request, c *caller, body []byte, defaults *teamdefaults.Defaults) (*rayv1.RayJob, error) {
	form, err := startingForm(defaults).overlaid(body)
	if err != nil {
		return nil, err
	}
	if form.From != nil {
		return form.From.editedCopy(request, c, body, defaults)
	}

	if err := form.check(jobForm{}); err != nil {
		return nil, err
	}
	job, _, err := form.job(defaults)
	return job, err
}

// overlaid is the form with the fields that a request's body has. A cluster there takes the place of the form's
// pool, and a pool that of its cluster.
func (f jobForm) overlaid(body []byte) (jobForm, error) {
	if err := json.Unmarshal(body, &f); err != nil {
		return f, badRequest("the body is not a valid job form: %v", err)
	}

	var given struct {
		Cluster string `json:"cluster"`
		Pool    string `json:"pool"`
	}
	_ = json.Unmarshal(body, &given) // the whole form has just been read
	if given.Cluster != "" || given.Pool != "" {
		f.Cluster = given.Cluster
		f.Pool = given.Pool
	}
	return f, nil
}

// clusterSelector is nil if the form describes a new cluster.
func (f jobForm) clusterSelector() map[string]string {
	switch {
	case f.Cluster != "":
		return map[string]string{rayv1.LabelCluster: f.Cluster}
	case f.Pool != "":
		return map[string]string{rayv1.LabelPool: f.Pool}
	}
	return nil
}

// readDefaults gives empty defaults for a namespace that has none.
func readDefaults(request *http.Request, c *caller) (*teamdefaults.Defaults, []string, error) {
	defaults, warnings, err := teamdefaults.Read(request.Context(), c, request.PathValue("namespace"))
	if _, malformed := errors.AsType[*teamdefaults.MalformedError](err); malformed {
		return nil, nil, badRequest("%v", err)
	}
	return cmp.Or(defaults, &teamdefaults.Defaults{}), warnings, err
}

func startingForm(defaults *teamdefaults.Defaults) jobForm {
	image := builtInImage
	if defaults.RayVersion != "" {
		image = "rayproject/ray:" + defaults.RayVersion
	}
	return jobForm{
		Image:   cmp.Or(defaults.Image, image),
		Workers: 1,
		Head:    startingSize(defaults.Head),
		Worker:  startingSize(defaults.Worker),
	}
}

func startingSize(team teamdefaults.Size) teamdefaults.Size {
	return teamdefaults.Size{
		CPU:    cmp.Or(team.CPU, builtInCPU),
		Memory: cmp.Or(team.Memory, builtInMemory),
		GPU:    cmp.Or(team.GPU, "0"),
	}
}

// job makes the RayJob that the form describes, and lists the defaults that it got besides.
func (f jobForm) job(defaults *teamdefaults.Defaults) (*rayv1.RayJob, teamdefaults.Used, error) {
	job := &rayv1.RayJob{
		ObjectMeta: metav1.ObjectMeta{Name: f.Name},
		Spec: rayv1.RayJobSpec{
			SubmissionMode: rayv1.HTTPMode,
			Entrypoint:     f.Entrypoint,
			RuntimeEnvYAML: f.RuntimeEnvYAML,
		},
	}
	if selector := f.clusterSelector(); selector != nil {
		job.Spec.ClusterSelector = selector
		return job, defaults.Apply(job), nil
	}

	used, err := f.addCluster(job, defaults)
	return job, used, err
}

// addCluster gives a job the cluster that the form describes, which is deleted after it.
func (f jobForm) addCluster(job *rayv1.RayJob, defaults *teamdefaults.Defaults) (teamdefaults.Used, error) {
	cluster, err := f.clusterSpec()
	if err != nil {
		return nil, err
	}
	job.Spec.RayClusterSpec = cluster
	used := defaults.Apply(job)

	// These come after the defaults, which leave alone a job that names its version or says how it ends.
	cluster.RayVersion = cmp.Or(cluster.RayVersion, rayspec.StockImageVersion(f.Image))
	job.Spec.ShutdownAfterJobFinishes = true
	return used, nil
}

func (f jobForm) clusterSpec() (*rayv1.RayClusterSpec, error) {
	head, err := f.podTemplate("head", f.Head)
	if err != nil {
		return nil, err
	}
	workers, err := f.workerGroup()
	if err != nil {
		return nil, err
	}

	return &rayv1.RayClusterSpec{
		HeadGroupSpec:    rayv1.HeadGroupSpec{Template: head},
		WorkerGroupSpecs: []rayv1.WorkerGroupSpec{workers},
	}, nil
}

func (f jobForm) workerGroup() (rayv1.WorkerGroupSpec, error) {
	template, err := f.podTemplate("worker", f.Worker)
	return rayv1.WorkerGroupSpec{GroupName: "workers", Replicas: &f.Workers, NumOfHosts: 1, Template: template}, err
}

func (f jobForm) podTemplate(nodeType string, size teamdefaults.Size) (corev1.PodTemplateSpec, error) {
	container := corev1.Container{Name: "ray-" + nodeType, Image: f.Image}
	err := resize(&container, nodeType, teamdefaults.Size{}, size)
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}, err
}
