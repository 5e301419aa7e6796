package apiserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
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
	// Cluster names an existing cluster. If it is empty, the other fields describe a new one.
	Cluster string            `json:"cluster"`
	Image   string            `json:"image"`
	Workers int32             `json:"workers"`
	Head    teamdefaults.Size `json:"head"`
	Worker  teamdefaults.Size `json:"worker"`
}

// formStart is the form before the user has typed anything.
type formStart struct {
	Form jobForm `json:"form"`
	// The team's defaults that the form has no field for, as a job gets them on a new cluster and on an existing one.
	OnNewCluster      teamdefaults.Used `json:"onNewCluster"`
	OnExistingCluster teamdefaults.Used `json:"onExistingCluster"`
	Warnings          []string          `json:"warnings"`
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

	form := startingForm(defaults)
	if err := json.Unmarshal(body, &form); err != nil {
		return badRequest("the body is not a valid job form: %v", err)
	}
	job, _, err := form.job(defaults)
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
	if f.Cluster != "" {
		job.Spec.ClusterSelector = map[string]string{rayv1.LabelCluster: f.Cluster}
		return job, defaults.Apply(job), nil
	}

	cluster, err := f.clusterSpec()
	if err != nil {
		return nil, nil, err
	}
	job.Spec.RayClusterSpec = cluster
	used := defaults.Apply(job)

	// These come after the defaults, which leave alone a job that names its version or says how it ends.
	cluster.RayVersion = cmp.Or(cluster.RayVersion, rayspec.StockImageVersion(f.Image))
	job.Spec.ShutdownAfterJobFinishes = true
	return job, used, nil
}

func (f jobForm) clusterSpec() (*rayv1.RayClusterSpec, error) {
	head, err := f.podTemplate("head", f.Head)
	if err != nil {
		return nil, err
	}
	worker, err := f.podTemplate("worker", f.Worker)
	if err != nil {
		return nil, err
	}

	return &rayv1.RayClusterSpec{
		HeadGroupSpec:    rayv1.HeadGroupSpec{Template: head},
		WorkerGroupSpecs: []rayv1.WorkerGroupSpec{{GroupName: "workers", Replicas: &f.Workers, Template: worker}},
	}, nil
}

func (f jobForm) podTemplate(nodeType string, size teamdefaults.Size) (corev1.PodTemplateSpec, error) {
	amounts := []struct {
		field    string
		resource corev1.ResourceName
		amount   teamdefaults.Amount
		example  string
	}{
		{field: "cpu", resource: corev1.ResourceCPU, amount: size.CPU, example: builtInCPU},
		{field: "memory", resource: corev1.ResourceMemory, amount: size.Memory, example: builtInMemory},
		{field: "gpu", resource: defaultAccelerator, amount: size.GPU, example: "1"},
	}

	limits := corev1.ResourceList{}
	for _, entry := range amounts {
		quantity, valid := parseAmount(entry.amount)
		if !valid {
			return corev1.PodTemplateSpec{},
				badRequest("%s.%s is not a valid quantity: write it as in %s", nodeType, entry.field, entry.example)
		}
		if !quantity.IsZero() {
			limits[entry.resource] = quantity
		}
	}

	container := corev1.Container{
		Name:      "ray-" + nodeType,
		Image:     f.Image,
		Resources: corev1.ResourceRequirements{Limits: limits},
	}
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}, nil
}

// plainAmount leaves out long numbers and large exponents, which take the parser of quantities minutes.
var plainAmount = regexp.MustCompile(`^\+?[0-9.]{1,24}([A-Za-z]{0,2}|[eE][-+]?[0-9]{1,2})$`)

func parseAmount(amount teamdefaults.Amount) (resource.Quantity, bool) {
	if !plainAmount.MatchString(string(amount)) {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(string(amount))
	return quantity, err == nil
}
