package apiv1

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/computetemplate"
)

func TestDamagedTemplatesHideNoOthers(t *testing.T) {
	h := newHarness(t, nil)
	for i := range 2 * maxWarnings {
		damaged := (&computetemplate.Template{Name: fmt.Sprint("t", i), Namespace: "n", MemoryUnit: "GB"}).ConfigMap()
		require.NoError(t, h.caller.Create(t.Context(), damaged))
	}

	answer := h.send("GET", own+"/compute_templates", "")
	assert.EqualValues(t, 2*maxWarnings+1, gjson.Get(answer.Body.String(), "computeTemplates.#").Int())
	assert.Len(t, answer.Header().Values("Warning"), maxWarnings)
	assert.Contains(t, h.call(400, "GET", own+"/compute_templates/t0", ""), "the key memory_unit of ConfigMap t0 cannot be read")
	h.call(200, "DELETE", own+"/compute_templates/t0", "")
}

func TestAnUndecodableClusterDoesNotPassForAnEmptyOne(t *testing.T) {
	h := newHarness(t, nil)
	h.caller.Client = interceptor.NewClient(h.caller.Client.(client.WithWatch), interceptor.Funcs{
		Get: func(ctx context.Context, next client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
			err := next.Get(ctx, key, object)
			object.(*rayv1.RayCluster).DecodeError = "suspend is a string"
			return err
		},
		List: func(ctx context.Context, next client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			err := next.List(ctx, list, options...)
			if clusters, areClusters := list.(*rayv1.RayClusterList); areClusters {
				clusters.Items[0].DecodeError = "suspend is a string"
			}
			return err
		},
	})

	assert.Contains(t, h.call(400, "GET", own+"/clusters/ready", ""), "ready cannot be read: suspend is a string")
	answer := h.send("GET", own+"/clusters", "")
	assert.JSONEq(t, `{"clusters": [{"name": "ready", "namespace": "n", "clusterState": "ready"}]}`, answer.Body.String())
	assert.Contains(t, answer.Header().Get("Warning"), "ready cannot be read")
	h.call(200, "DELETE", own+"/clusters/ready", "")
}
