package apiv1

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/convert"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
)

// clusters is the ClusterService.
type clusters struct{}

func (clusters) CreateCluster(ctx context.Context, request *pb.CreateClusterRequest) (*pb.Cluster, error) {
	caller := callerOf(ctx)
	inputs, err := caller.inputs(ctx, request.Namespace, request.Cluster.GetClusterSpec(), request.Cluster.GetEnvs())
	if err != nil {
		return nil, err
	}
	cluster, err := convert.ClusterObject(request.Cluster, inputs)
	if err != nil {
		return nil, err
	}
	if err := caller.create(ctx, "cluster", cluster); err != nil {
		return nil, err
	}
	return convert.ClusterMessage(cluster, nil), nil
}

func (clusters) GetCluster(ctx context.Context, request *pb.GetClusterRequest) (*pb.Cluster, error) {
	cluster := &rayv1.RayCluster{}
	if err := callerOf(ctx).get(ctx, request, cluster); err != nil {
		return nil, err
	}
	if err := requireDecoded(cluster.Name, cluster.DecodeError); err != nil {
		return nil, err
	}
	return describeCluster(cluster, eventsOfOne(ctx)), nil
}

func (clusters) ListCluster(ctx context.Context, request *pb.ListClustersRequest) (*pb.ListClustersResponse, error) {
	found, next, err := listClusters(ctx, pageOf(&request.Namespace, request))
	return &pb.ListClustersResponse{Clusters: found, Continue: next}, err
}

func (clusters) ListAllClusters(ctx context.Context, request *pb.ListAllClustersRequest) (*pb.ListAllClustersResponse, error) {
	found, next, err := listClusters(ctx, pageOf(nil, request))
	return &pb.ListAllClustersResponse{Clusters: found, Continue: next}, err
}

func (clusters) DeleteCluster(ctx context.Context, request *pb.DeleteClusterRequest) (*emptypb.Empty, error) {
	return callerOf(ctx).delete(ctx, request, &rayv1.RayCluster{})
}

func listClusters(ctx context.Context, wanted page) (found []*pb.Cluster, next string, err error) {
	events := eventsOfList(ctx)
	next, err = list(ctx, wanted, &rayv1.RayClusterList{}, managed, func(cluster *rayv1.RayCluster) error {
		warnIfUndecoded(ctx, cluster.Name, cluster.DecodeError)
		return keep(ctx, &found, describeCluster(cluster, events))
	})
	return found, next, err
}

func describeCluster(cluster *rayv1.RayCluster, events eventSource) *pb.Cluster {
	return convert.ClusterMessage(cluster, events(cluster.Namespace, cluster.Name))
}
