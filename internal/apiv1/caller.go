package apiv1

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apiv1/convert"
	"github.com/heliostat/heliostat/internal/clip"
	"github.com/heliostat/heliostat/internal/ray"
)

const (
	// warningKey is the metadata that has a call's warnings. The gateway makes Warning headers of it.
	warningKey = "warning"
	// Clients limit the size of headers.
	maxWarnings = 8
	maxWarning  = 500
)

// Caller is whoever a request acts as.
type Caller struct {
	client.Client
	// Name is the owner of what the request creates. It may be empty.
	Name string
	// Namespaces, unless it is empty, lists the only ones that the request may use.
	Namespaces []string
	// Head reaches a cluster's dashboard.
	Head func(context.Context, *rayv1.RayCluster) (ray.Client, error)
	// Reserve takes memory until the request ends, or fails at once.
	Reserve func(bytes int64) error

	warnings int
}

type callerKey struct{}

func callerOf(ctx context.Context) *Caller { return ctx.Value(callerKey{}).(*Caller) }

// checkNamespace refuses the empty one too, which Kubernetes would take for all.
func (c *Caller) checkNamespace(namespace string) error {
	if err := checkName("namespace", namespace); err != nil {
		return err
	}
	if len(c.Namespaces) > 0 && !slices.Contains(c.Namespaces, namespace) {
		return status.Errorf(codes.PermissionDenied, "namespace: this listener does not serve %s: use %s, or ask its administrator",
			namespace, strings.Join(c.Namespaces, ", "))
	}
	return nil
}

// key checks a request's namespace, and the name in one of its fields.
func (c *Caller) key(namespace, nameField, name string) (client.ObjectKey, error) {
	if err := c.checkNamespace(namespace); err != nil {
		return client.ObjectKey{}, err
	}
	return client.ObjectKey{Namespace: namespace, Name: name}, checkName(nameField, name)
}

func checkName(field, name string) error {
	if name == "" {
		return &convert.Fault{Field: field, Message: "is empty: give it"}
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		quoted := strconv.Quote(clip.Text(name, validation.DNS1123LabelMaxLength))
		return &convert.Fault{Field: field, Message: quoted + " is not a valid Kubernetes name: use only a-z, 0-9, '-' and '.'"}
	}
	return nil
}

// warn tells the caller of something that does not fail the call.
func warn(ctx context.Context, text string) {
	caller := callerOf(ctx)
	caller.warnings++
	if caller.warnings <= maxWarnings {
		_ = grpc.SetHeader(ctx, metadata.Pairs(warningKey, printable(text))) // it fails only if the caller has gone
	}
}

// printable escapes what is not plain ASCII, which is all that gRPC's metadata takes.
func printable(text string) string {
	var escaped strings.Builder
	for _, character := range clip.Text(text, maxWarning) {
		if character < ' ' || character > '~' {
			fmt.Fprintf(&escaped, "%U", character)
		} else {
			escaped.WriteRune(character)
		}
	}
	return escaped.String()
}
