package convert

import (
	"errors"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
	"github.com/heliostat/heliostat/internal/boundedyaml"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// SubmissionRequest makes a request to Ray's Jobs API, or gives the message's first Fault.
func SubmissionRequest(message *pb.RayJobSubmission) (*rayspec.Submission, error) {
	b := &builder{}
	path := field.NewPath("jobsubmission")
	if message == nil {
		b.refuse(path, "is missing: send the submission")
		return nil, b.fault
	}

	b.require(path.Child("entrypoint"), strings.TrimSpace(message.Entrypoint), "write a shell command, as in python train.py")
	b.submissionID(path.Child("submission_id"), message.SubmissionId)
	request := &rayspec.Submission{
		Entrypoint: message.Entrypoint,
		ID:         unlessZero(message.SubmissionId),
		Metadata:   message.Metadata,
		RuntimeEnv: b.runtimeEnv(path.Child("runtime_env"), message.RuntimeEnv),
		CPUs:       b.amount(path.Child("entrypoint_num_cpus"), message.EntrypointNumCpus),
		GPUs:       b.amount(path.Child("entrypoint_num_gpus"), message.EntrypointNumGpus),
		Resources:  b.amounts(path.Child("entrypoint_resources"), message.EntrypointResources),
	}
	return request, b.fault
}

// CheckSubmissionID checks the submissionid of a request.
func CheckSubmissionID(id string) error {
	b := &builder{}
	path := field.NewPath("submissionid")
	b.require(path, id, "name the submission")
	b.submissionID(path, id)
	return b.fault
}

// submissionID refuses what would not stay one segment of a path on its way to Ray.
func (b *builder) submissionID(path *field.Path, id string) {
	if id == "." || id == ".." || strings.ContainsAny(id, `/\%`) {
		b.refuse(path, "%s cannot be part of a URL: use letters, digits, '-' and '_'", quote(id))
	}
}

// runtimeEnv does not pass the parser's error on, which may quote a secret.
func (b *builder) runtimeEnv(path *field.Path, text string) map[string]any {
	env, err := rayspec.RuntimeEnv(&rayv1.RayJobSpec{RuntimeEnvYAML: text})
	if errors.Is(err, boundedyaml.ErrTooLarge) {
		b.refuse(path, "%v", err)
	} else if err != nil {
		b.refuse(path, "is not a YAML or JSON mapping: write it as in pip: [requests]")
	}
	return env
}

func (b *builder) amounts(path *field.Path, texts map[string]string) map[string]float64 {
	amounts := map[string]float64{}
	for _, name := range sortedKeys(texts) {
		amount, err := strconv.ParseFloat(texts[name], 64)
		if err != nil || !isAmount(amount) {
			b.refuse(path.Key(name), `is %s: write a number of 0 or more, as in "0.5"`, quote(texts[name]))
		}
		amounts[name] = amount
	}
	return amounts
}

// SubmissionMessage describes one of Ray's jobs.
func SubmissionMessage(job *ray.Submission) *pb.JobSubmissionInfo {
	return &pb.JobSubmissionInfo{
		Entrypoint:   job.Entrypoint,
		JobId:        job.JobID,
		SubmissionId: job.ID,
		Status:       job.Status,
		Message:      job.Message,
		ErrorType:    job.ErrorType,
		StartTime:    job.StartTime,
		EndTime:      job.EndTime,
		Metadata:     job.Metadata,
		RuntimeEnv:   job.RuntimeEnv,
	}
}
