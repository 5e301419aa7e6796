package apiv1

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/convert"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayerror"
)

// textCost is the memory that a byte of Ray's text takes on its way: as it is read, as a string and in the answer.
const textCost = 3

// submissions is the RayJobSubmissionService.
type submissions struct{}

// aboutCluster is a request of this service.
type aboutCluster interface {
	GetNamespace() string
	GetClustername() string
}

// aboutSubmission is a request that names one job.
type aboutSubmission interface {
	aboutCluster
	GetSubmissionid() string
}

func (submissions) SubmitRayJob(ctx context.Context, request *pb.SubmitRayJobRequest) (*pb.SubmitRayJobReply, error) {
	submission, err := convert.SubmissionRequest(request.Jobsubmission)
	if err != nil {
		return nil, err
	}
	head, err := headOf(ctx, request)
	if err != nil {
		return nil, err
	}
	id, err := head.SubmitOnce(ctx, submission)
	return &pb.SubmitRayJobReply{SubmissionId: id}, explainRay(err)
}

func (submissions) GetJobDetails(ctx context.Context, request *pb.GetJobDetailsRequest) (*pb.JobSubmissionInfo, error) {
	head, err := headFor(ctx, request)
	if err != nil {
		return nil, err
	}
	job, err := head.Submission(ctx, request.Submissionid, callerOf(ctx).reserveForText)
	return convert.SubmissionMessage(job), explainRay(err)
}

func (submissions) GetJobLog(ctx context.Context, request *pb.GetJobLogRequest) (*pb.GetJobLogReply, error) {
	head, err := headFor(ctx, request)
	if err != nil {
		return nil, err
	}
	log := &logStart{reserve: callerOf(ctx).reserveForText}
	err = head.CopyLog(ctx, request.Submissionid, log)
	if err != nil && !errors.Is(err, errLogIsFull) {
		return nil, explainRay(err)
	}
	return &pb.GetJobLogReply{Log: log.String()}, nil
}

func (submissions) ListJobDetails(ctx context.Context, request *pb.ListJobDetailsRequest) (*pb.ListJobSubmissionInfo, error) {
	head, err := headOf(ctx, request)
	if err != nil {
		return nil, err
	}
	found, err := head.Submissions(ctx, callerOf(ctx).reserveForText)
	if err != nil {
		return nil, explainRay(err)
	}

	answer := &pb.ListJobSubmissionInfo{}
	for _, job := range found {
		answer.Submissions = append(answer.Submissions, convert.SubmissionMessage(job))
	}
	return answer, nil
}

func (submissions) StopRayJob(ctx context.Context, request *pb.StopRayJobSubmissionRequest) (*emptypb.Empty, error) {
	head, err := headFor(ctx, request)
	if err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, explainRay(head.Stop(ctx, request.Submissionid))
}

func (submissions) DeleteRayJob(ctx context.Context, request *pb.DeleteRayJobSubmissionRequest) (*emptypb.Empty, error) {
	head, err := headFor(ctx, request)
	if err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, explainRay(head.Delete(ctx, request.Submissionid))
}

func (c *Caller) reserveForText(bytes int) error { return c.reserveForAnswer(textCost * bytes) }

func headFor(ctx context.Context, request aboutSubmission) (ray.Client, error) {
	if err := convert.CheckSubmissionID(request.GetSubmissionid()); err != nil {
		return ray.Client{}, err
	}
	return headOf(ctx, request)
}

func headOf(ctx context.Context, request aboutCluster) (ray.Client, error) {
	caller := callerOf(ctx)
	key, err := caller.key(request.GetNamespace(), "clustername", request.GetClustername())
	if err != nil {
		return ray.Client{}, err
	}
	cluster := &rayv1.RayCluster{}
	if err := caller.getManaged(ctx, key, cluster); err != nil {
		return ray.Client{}, err
	}
	if err := requireDecoded(cluster.Name, cluster.DecodeError); err != nil {
		return ray.Client{}, err
	}

	if cluster.Status.State != rayv1.ClusterReady {
		why := cmp.Or(cluster.Status.Reason, "its pods are starting")
		return ray.Client{}, status.Errorf(codes.Unavailable, "the cluster %s is not ready: %s", cluster.Name, why)
	}
	return caller.Head(ctx, cluster)
}

// explainRay gives an error of Ray's, or of Kubernetes' proxy on the way, its code.
func explainRay(err error) error {
	code, text := ray.Answer(err)
	if code == 0 {
		return err
	}

	var refusal metav1.Status
	if json.Unmarshal([]byte(text), &refusal) == nil && refusal.Kind == "Status" {
		return &apierrors.StatusError{ErrStatus: refusal}
	}

	// A traceback has its exception on the last line.
	lines := rayerror.Lines(strings.TrimRight(text, ".\n"))
	verdict := "no reason"
	if len(lines) > 0 {
		verdict = lines[len(lines)-1]
	}

	switch {
	case strings.Contains(text, ray.IDInUse):
		return status.Error(codes.AlreadyExists, "jobsubmission.submission_id: is in use: choose another, or leave it out")
	case strings.Contains(text, "non-terminal state"):
		return status.Error(codes.FailedPrecondition, "submissionid: the job has not ended: stop it first")
	case code == http.StatusNotFound:
		return status.Error(codes.NotFound, "submissionid: "+verdict)
	case code == http.StatusBadRequest:
		return status.Error(codes.InvalidArgument, "Ray has refused the request: "+verdict)
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return status.Error(codes.PermissionDenied, "Ray has refused the cluster's token")
	default:
		return status.Errorf(codes.Unavailable, "Ray has answered %d: %s", code, verdict)
	}
}
