// Package migrate lists what Heliostat would refuse or change on taking over from KubeRay. It only reads.
package migrate

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/validate"
)

// What Heliostat would do.
const (
	Refuse = "refuse"
	Change = "change"
	Keep   = "keep"
	Warn   = "warn"
)

// Item is one thing to know about one object.
type Item struct {
	// Action is Refuse, Change, Keep or Warn. Scripts know it by its name in JSON.
	Action    string `json:"verdict"`
	Namespace string `json:"namespace"`
	Object    string `json:"object"`
	Message   string `json:"message"`
}

// Check looks at a namespace, or with "" at all, and counts the objects. cfg is how Heliostat would be set up.
func Check(ctx context.Context, reader client.Reader, namespace string, cfg *config.Config) ([]Item, int, error) {
	objects, err := rayObjects(ctx, reader, namespace)
	if err != nil {
		return nil, 0, err
	}

	items := []Item{}
	for _, object := range objects {
		c := &checker{client: reader, config: cfg, object: object}
		if err := c.check(ctx); err != nil {
			return nil, 0, err
		}
		items = append(items, c.items...)
	}
	return items, len(objects), nil
}

func rayObjects(ctx context.Context, reader client.Reader, namespace string) ([]client.Object, error) {
	lists := []client.ObjectList{
		&rayv1.RayClusterList{},
		&rayv1.RayJobList{},
		&rayv1.RayServiceList{},
		&rayv1.RayCronJobList{},
	}

	var objects []client.Object
	for _, list := range lists {
		err := reader.List(ctx, list, client.InNamespace(namespace))
		if meta.IsNoMatchError(err) {
			continue // an older KubeRay lacks RayCronJob
		}
		if err != nil {
			return nil, err
		}

		err = meta.EachListItem(list, func(item runtime.Object) error {
			objects = append(objects, item.(client.Object))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// checker collects the items of one object.
type checker struct {
	client client.Reader
	config *config.Config
	object client.Object
	items  []Item
}

func (c *checker) note(action, format string, args ...any) {
	c.items = append(c.items, Item{
		Action:    action,
		Namespace: c.object.GetNamespace(),
		Object:    apply.KindOf(c.object) + "/" + c.object.GetName(),
		Message:   fmt.Sprintf(format, args...),
	})
}

func (c *checker) check(ctx context.Context) error {
	// A job's spec is judged only before an attempt starts, and its cluster is judged as a cluster.
	if job, ok := c.object.(*rayv1.RayJob); ok && job.Status.EndTime != nil {
		return nil
	}

	validation := validate.Object(c.object, c.config)
	for _, fault := range validation.Faults {
		c.note(Refuse, "%s", validate.Findings{fault})
	}
	for _, warning := range validation.Warnings {
		c.note(Warn, "%s", validate.Findings{warning})
	}
	if len(validation.Faults) > 0 {
		return nil
	}

	switch object := c.object.(type) {
	case *rayv1.RayCluster:
		return c.checkCluster(ctx, object)
	case *rayv1.RayService:
		return c.checkService(ctx, object)
	case *rayv1.RayJob:
		c.checkEntrypoint(&object.Spec)
	case *rayv1.RayCronJob:
		c.checkCronJob(object)
	}
	return nil
}

// checkDrift reads a child into live, and notes how it differs from what its owner's spec asks for.
func (c *checker) checkDrift(ctx context.Context, wanted, live client.Object) error {
	if err := c.client.Get(ctx, client.ObjectKeyFromObject(wanted), live); err != nil {
		return client.IgnoreNotFound(err)
	}

	if fields := apply.DriftAtAdoption(wanted, live); len(fields) > 0 {
		c.note(Keep, "%s %s differs from the spec in %s, and would stay so until that is edited",
			apply.KindOf(live), live.GetName(), strings.Join(fields, ", "))
	}
	return nil
}
