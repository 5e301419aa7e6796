package apiv1

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apiv1/convert"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
	"github.com/heliostat/heliostat/internal/computetemplate"
)

// templates is the ComputeTemplateService.
type templates struct{}

func (templates) CreateComputeTemplate(ctx context.Context, request *pb.CreateComputeTemplateRequest) (*pb.ComputeTemplate, error) {
	caller := callerOf(ctx)
	if err := caller.checkNamespace(request.Namespace); err != nil {
		return nil, err
	}
	template, err := convert.TemplateObject(request.ComputeTemplate, request.Namespace)
	if err != nil {
		return nil, err
	}
	if err := caller.Create(ctx, template.ConfigMap()); err != nil {
		return nil, explainWrite("compute_template", err)
	}
	return convert.TemplateMessage(template), nil
}

func (templates) GetComputeTemplate(ctx context.Context, request *pb.GetComputeTemplateRequest) (*pb.ComputeTemplate, error) {
	stored, err := storedTemplate(ctx, request)
	if err != nil {
		return nil, err
	}
	template, err := computetemplate.In(stored)
	return convert.TemplateMessage(template), err
}

func (templates) ListComputeTemplates(
	ctx context.Context, request *pb.ListComputeTemplatesRequest,
) (*pb.ListComputeTemplatesResponse, error) {
	found, err := listTemplates(ctx, &request.Namespace)
	return &pb.ListComputeTemplatesResponse{ComputeTemplates: found}, err
}

func (templates) ListAllComputeTemplates(
	ctx context.Context, _ *pb.ListAllComputeTemplatesRequest,
) (*pb.ListAllComputeTemplatesResponse, error) {
	found, err := listTemplates(ctx, nil)
	return &pb.ListAllComputeTemplatesResponse{ComputeTemplates: found}, err
}

func (templates) DeleteComputeTemplate(ctx context.Context, request *pb.DeleteComputeTemplateRequest) (*emptypb.Empty, error) {
	stored, err := storedTemplate(ctx, request)
	if err != nil {
		return nil, err
	}
	return &emptypb.Empty{}, callerOf(ctx).Delete(ctx, stored, client.Preconditions{UID: &stored.UID})
}

func storedTemplate(ctx context.Context, request named) (*corev1.ConfigMap, error) {
	caller := callerOf(ctx)
	key, err := caller.key(request.GetNamespace(), "name", request.GetName())
	if err != nil {
		return nil, err
	}
	return computetemplate.Stored(ctx, caller, key)
}

func listTemplates(ctx context.Context, namespace *string) (found []*pb.ComputeTemplate, err error) {
	_, err = list(ctx, page{namespace: namespace}, &corev1.ConfigMapList{}, computetemplate.Selector, func(stored *corev1.ConfigMap) error {
		// A damaged template must not hide the rest.
		template, damage := computetemplate.In(stored)
		if damage != nil {
			warn(ctx, damage.Error())
		}
		return keep(ctx, &found, convert.TemplateMessage(template))
	})
	return found, err
}
