package apiv1

import (
	"context"
	"encoding/json"
	"time"

	"google.golang.org/protobuf/proto"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apiv1/convert"
	"github.com/heliostat/heliostat/internal/apiv1/pb"
	"github.com/heliostat/heliostat/internal/computetemplate"
)

// A small request can make a large object. These are the bytes of memory for its parts, as BenchmarkDenseV1Requests shows.
const (
	groupCost  = 32 << 10
	volumeCost = 4 << 10
	// copyCost is for each byte of what every group gets a copy of: its template, and the cluster's variables.
	copyCost = 32
)

// inputs reserves the memory for a cluster's spec, and reads the compute templates that it names.
func (c *Caller) inputs(
	ctx context.Context, namespace string, spec *pb.ClusterSpec, variables *pb.EnvironmentVariables,
) (convert.Inputs, error) {
	inputs := convert.Inputs{Namespace: namespace, Templates: convert.Templates{}, Now: time.Now()}
	if err := c.checkNamespace(namespace); err != nil {
		return inputs, err
	}
	if err := c.Reserve(specCost(spec, variables)); err != nil {
		return inputs, err
	}

	for _, name := range convert.TemplateNames(spec) {
		template, err := c.templateOnce(ctx, inputs, name)
		if err != nil {
			return inputs, err
		}
		inputs.Templates[name] = template
		// The conversion names the field of a template that is missing.
		if template == nil {
			continue
		}

		text, _ := json.Marshal(template)
		if err := c.Reserve(copyCost * int64(len(text))); err != nil {
			return inputs, err
		}
	}
	return inputs, nil
}

func specCost(spec *pb.ClusterSpec, variables *pb.EnvironmentVariables) int64 {
	groups := 1 + len(spec.GetWorkerGroupSpec())
	volumes := len(spec.GetHeadGroupSpec().GetVolumes()) + len(spec.GetAutoscalerOptions().GetVolumes())
	for _, worker := range spec.GetWorkerGroupSpec() {
		volumes += len(worker.Volumes)
	}
	return int64(groups*(groupCost+copyCost*proto.Size(variables)) + volumes*volumeCost)
}

// templateOnce is nil if there is no such template.
func (c *Caller) templateOnce(ctx context.Context, inputs convert.Inputs, name string) (*computetemplate.Template, error) {
	isValid := checkName("", name) == nil
	if known, wasAsked := inputs.Templates[name]; wasAsked || !isValid {
		return known, nil
	}
	template, err := computetemplate.Get(ctx, c, client.ObjectKey{Namespace: inputs.Namespace, Name: name})
	return template, client.IgnoreNotFound(err)
}
