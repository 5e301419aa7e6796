package apiv1

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apiv1/convert"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/owner"
	"github.com/heliostat/heliostat/internal/validate"
)

// named is a request about one object.
type named interface {
	GetNamespace() string
	GetName() string
}

// create validates an object, and stores it with the caller as its owner. root is the request's field that it came from.
func (c *Caller) create(ctx context.Context, root string, object client.Object) error {
	if err := judge(ctx, root, object, nil); err != nil {
		return err
	}
	owner.Set(object, c.Name)
	return explainWrite(root, c.Create(ctx, object))
}

// judge runs the operator's validator, and passes its warnings on. It lets the excused faults through.
func judge(ctx context.Context, root string, object client.Object, excused validate.Findings) error {
	result := validate.Object(object, config.Default())
	for _, fault := range result.Faults {
		if !slices.Contains(excused, fault) {
			return &convert.Fault{Field: convert.FieldName(root, fault.Field), Message: fault.Message}
		}
	}

	for _, warning := range result.Warnings {
		warn(ctx, convert.FieldName(root, warning.Field)+": "+warning.Message)
	}
	return nil
}

// explainWrite names the request's field in Kubernetes' refusal of a write.
func explainWrite(root string, err error) error {
	if apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("%s.name: %w: choose another name, or delete that first", root, err)
	}

	refusal, isRefusal := errors.AsType[*apierrors.StatusError](err)
	if !isRefusal || !apierrors.IsInvalid(err) || refusal.Status().Details == nil {
		return err
	}
	for _, cause := range refusal.Status().Details.Causes {
		if strings.HasPrefix(cause.Field, "spec.") || strings.HasPrefix(cause.Field, "metadata.") {
			return &convert.Fault{Field: convert.FieldName(root, cause.Field), Message: cause.Message}
		}
	}
	return err
}

// get reads the object that a request names.
func (c *Caller) get(ctx context.Context, request named, object client.Object) error {
	key, err := c.key(request.GetNamespace(), "name", request.GetName())
	if err != nil {
		return err
	}
	return c.getManaged(ctx, key, object)
}

// getManaged refuses an object that this API has not made.
func (c *Caller) getManaged(ctx context.Context, key client.ObjectKey, object client.Object) error {
	if err := c.Get(ctx, key, object); err != nil {
		return err
	}
	if object.GetLabels()[convert.ManagedByLabel] != convert.ManagedBy {
		return status.Errorf(codes.FailedPrecondition, "%s was not made through the v1 API: use /apis/ray.io/v1, or label it %s=%s",
			key.Name, convert.ManagedByLabel, convert.ManagedBy)
	}
	return nil
}

// delete does not wait for the object to go.
func (c *Caller) delete(ctx context.Context, request named, object client.Object) (*emptypb.Empty, error) {
	if err := c.get(ctx, request, object); err != nil {
		return nil, err
	}
	sameObject := client.Preconditions{UID: new(object.GetUID())}
	return &emptypb.Empty{}, c.Delete(ctx, object, sameObject)
}

// requireDecoded keeps an object that could not be decoded from passing for an empty one.
func requireDecoded(name, decodeError string) error {
	if decodeError == "" {
		return nil
	}
	return status.Errorf(codes.FailedPrecondition, "%s cannot be read: %s: correct it with kubectl, or delete it", name, decodeError)
}

// warnIfUndecoded is requireDecoded for an item of a list, which must not hide the others.
func warnIfUndecoded(ctx context.Context, name, decodeError string) {
	if err := requireDecoded(name, decodeError); err != nil {
		warn(ctx, status.Convert(err).Message())
	}
}
