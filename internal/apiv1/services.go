package apiv1

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/protobuf/types/known/emptypb"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/convert"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/validate"
)

// services is the RayServeService.
type services struct{}

func (services) CreateRayService(ctx context.Context, request *pb.CreateRayServiceRequest) (*pb.RayService, error) {
	service, err := serviceObject(ctx, request.Namespace, request.Service)
	if err != nil {
		return nil, err
	}
	if err := callerOf(ctx).create(ctx, "service", service); err != nil {
		return nil, err
	}
	return convert.ServiceMessage(service, nil), nil
}

func (services) UpdateRayService(ctx context.Context, request *pb.UpdateRayServiceRequest) (*pb.RayService, error) {
	wanted, err := serviceObject(ctx, request.Namespace, request.Service)
	if err != nil {
		return nil, err
	}
	if cmp.Or(request.Name, wanted.Name) != wanted.Name {
		return nil, &convert.Fault{Field: "service.name", Message: "is not the name in the request's path: make them the same"}
	}

	// The operator writes a service's status often, and each such write fails an update that is under way.
	var updated *rayv1.RayService
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		updated, err = updateService(ctx, wanted)
		return err
	})
	if err != nil {
		return nil, err
	}
	return describeService(updated, eventsOfOne(ctx)), nil
}

func (services) GetRayService(ctx context.Context, request *pb.GetRayServiceRequest) (*pb.RayService, error) {
	service := &rayv1.RayService{}
	if err := callerOf(ctx).get(ctx, request, service); err != nil {
		return nil, err
	}
	if err := requireDecoded(service.Name, service.DecodeError); err != nil {
		return nil, err
	}
	return describeService(service, eventsOfOne(ctx)), nil
}

func (services) ListRayServices(ctx context.Context, request *pb.ListRayServicesRequest) (*pb.ListRayServicesResponse, error) {
	found, next, err := listServices(ctx, &request.Namespace, request.PageSize, request.PageToken)
	return &pb.ListRayServicesResponse{Services: found, NextPageToken: next}, err
}

func (services) ListAllRayServices(ctx context.Context, request *pb.ListAllRayServicesRequest) (*pb.ListAllRayServicesResponse, error) {
	found, next, err := listServices(ctx, nil, request.PageSize, request.PageToken)
	return &pb.ListAllRayServicesResponse{Services: found, NextPageToken: next}, err
}

func (services) DeleteRayService(ctx context.Context, request *pb.DeleteRayServiceRequest) (*emptypb.Empty, error) {
	return callerOf(ctx).delete(ctx, request, &rayv1.RayService{})
}

func serviceObject(ctx context.Context, namespace string, message *pb.RayService) (*rayv1.RayService, error) {
	inputs, err := callerOf(ctx).inputs(ctx, namespace, message.GetClusterSpec(), nil)
	if err != nil {
		return nil, err
	}
	return convert.ServiceObject(message, inputs)
}

func updateService(ctx context.Context, wanted *rayv1.RayService) (*rayv1.RayService, error) {
	caller := callerOf(ctx)
	stored := &rayv1.RayService{}
	if err := caller.getManaged(ctx, client.ObjectKeyFromObject(wanted), stored); err != nil {
		return nil, err
	}
	if err := requireDecoded(stored.Name, stored.DecodeError); err != nil {
		return nil, err
	}

	updated, err := convert.UpdatedService(stored, wanted)
	if err != nil {
		return nil, err
	}
	// The operator's settings are not known here, so a fault that the service already has proves nothing.
	if err := judge(ctx, "service", updated, validate.Service(stored, config.Default())); err != nil {
		return nil, err
	}
	return updated, explainWrite("service", caller.Update(ctx, updated))
}

func listServices(ctx context.Context, namespace *string, size int32, token string) (found []*pb.RayService, next string, err error) {
	wanted := page{namespace: namespace, limit: int64(size), token: token, limitField: "page_size", tokenField: "page_token"}
	events := eventsOfList(ctx)
	next, err = list(ctx, wanted, &rayv1.RayServiceList{}, managed, func(service *rayv1.RayService) error {
		warnIfUndecoded(ctx, service.Name, service.DecodeError)
		return keep(ctx, &found, describeService(service, events))
	})
	return found, next, err
}

func describeService(service *rayv1.RayService, events eventSource) *pb.RayService {
	own := events(service.Namespace, service.Name)
	ofCluster := events(service.Namespace, service.Status.ActiveServiceStatus.RayClusterName)
	return convert.ServiceMessage(service, slices.Concat(own, ofCluster))
}
