package plugin

import (
	"cmp"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/teamdefaults"
)

// specOf builds a shape's cluster with the team's image and sizes.
func (a *app) specOf(shape *clusterShape, defaults *team) (*rayv1.RayClusterSpec, error) {
	defaults.fillInShape(shape)
	spec, err := shape.spec()
	if err != nil {
		return nil, err
	}
	a.warnOfDifferences(shape)
	return spec, nil
}

// fillInShape comes before the shape's built-in defaults, which would leave no image or size unset. It also clears
// the defaults that the shape overrides, since a spec cannot tell "none" from unset.
func (t *team) fillInShape(shape *clusterShape) {
	t.fillInImage(shape)
	t.fillInSize(&shape.Head, "head", t.Head)
	for i := range shape.Workers {
		t.fillInSize(&shape.Workers[i], "worker", t.Worker)
	}

	t.Head = teamdefaults.Size{}
	t.Worker = teamdefaults.Size{}
	if shape.TLS != nil {
		t.TLS = false
	}
	if shape.Auth != nil {
		t.Auth = false
	}
	if shape.ServiceAccount != nil {
		t.ServiceAccount = ""
	}
}

// fillInImage takes the image and the version as a pair: either is wrong beside another's.
func (t *team) fillInImage(shape *clusterShape) {
	teamVersion := cmp.Or(t.RayVersion, rayspec.StockImageVersion(t.Image))
	if shape.RayVersion == "" || shape.RayVersion == teamVersion {
		t.fillInText(&shape.Image, "image", t.Image)
	}
	if shape.Image == t.Image {
		t.fillInText(&shape.RayVersion, "rayVersion", t.RayVersion)
	}
}

func (t *team) fillInSize(group *groupShape, nodeType string, size teamdefaults.Size) {
	t.fillInText(&group.CPU, nodeType+".cpu", string(size.CPU))
	t.fillInText(&group.Memory, nodeType+".memory", string(size.Memory))

	wantsTPUs := cmp.Or(group.TPU, "0") != "0"
	if !wantsTPUs && size.GPU != "0" {
		t.fillInText(&group.GPU, nodeType+".gpu", string(size.GPU))
	}
}

func (t *team) fillInText(field *string, key, value string) {
	if *field == "" && value != "" {
		*field = value
		t.used.Add(key, value)
	}
}
