package apiv1

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/convert"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
)

// jobs is the RayJobService.
type jobs struct{}

func (jobs) CreateRayJob(ctx context.Context, request *pb.CreateRayJobRequest) (*pb.RayJob, error) {
	spec := request.Job.GetClusterSpec()
	if spec != nil && len(request.Job.ClusterSelector) > 0 {
		warn(ctx, "job.cluster_spec: is ignored, because the job has a cluster_selector")
		spec = nil
	}

	caller := callerOf(ctx)
	inputs, err := caller.inputs(ctx, request.Namespace, spec, nil)
	if err != nil {
		return nil, err
	}
	job, err := convert.JobObject(request.Job, inputs)
	if err != nil {
		return nil, err
	}
	if err := caller.create(ctx, "job", job); err != nil {
		return nil, err
	}
	return convert.JobMessage(job), nil
}

func (jobs) GetRayJob(ctx context.Context, request *pb.GetRayJobRequest) (*pb.RayJob, error) {
	job := &rayv1.RayJob{}
	if err := callerOf(ctx).get(ctx, request, job); err != nil {
		return nil, err
	}
	if err := requireDecoded(job.Name, job.DecodeError); err != nil {
		return nil, err
	}
	return convert.JobMessage(job), nil
}

func (jobs) ListRayJobs(ctx context.Context, request *pb.ListRayJobsRequest) (*pb.ListRayJobsResponse, error) {
	found, next, err := listJobs(ctx, pageOf(&request.Namespace, request))
	return &pb.ListRayJobsResponse{Jobs: found, Continue: next}, err
}

func (jobs) ListAllRayJobs(ctx context.Context, request *pb.ListAllRayJobsRequest) (*pb.ListAllRayJobsResponse, error) {
	found, next, err := listJobs(ctx, pageOf(nil, request))
	return &pb.ListAllRayJobsResponse{Jobs: found, Continue: next}, err
}

func (jobs) DeleteRayJob(ctx context.Context, request *pb.DeleteRayJobRequest) (*emptypb.Empty, error) {
	return callerOf(ctx).delete(ctx, request, &rayv1.RayJob{})
}

func listJobs(ctx context.Context, wanted page) (found []*pb.RayJob, next string, err error) {
	next, err = list(ctx, wanted, &rayv1.RayJobList{}, managed, func(job *rayv1.RayJob) error {
		warnIfUndecoded(ctx, job.Name, job.DecodeError)
		return keep(ctx, &found, convert.JobMessage(job))
	})
	return found, next, err
}
