package ray

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/heliostat/heliostat/internal/clip"
)

const (
	// maxBundleShapes bounds the different bundles that are kept of a placement group.
	maxBundleShapes = 16
	// maxWants bounds the text of a request.
	maxWants = 300
)

// DemandKind is what waits.
type DemandKind int

// The kinds of Demand.
const (
	// KindTaskOrActor is for a request that only Ray's summary shows.
	KindTaskOrActor DemandKind = iota
	KindTask
	KindActor
	// KindEntrypoint is a job that asks for resources for its entrypoint.
	KindEntrypoint
	// KindReplica is a replica of Serve, alone or in a placement group.
	KindReplica
	KindPlacementGroup
)

// The strategies of a placement group that limit where its bundles go.
const (
	StrictPack   = "STRICT_PACK"
	StrictSpread = "STRICT_SPREAD"
)

// Bundle is a number of requests that are alike. Each must fit on one node.
type Bundle struct {
	Resources Resources
	Selector  Labels
	Count     int
}

// String gives "{CPU: 1}", and the selector if there is one.
func (b Bundle) String() string {
	if len(b.Selector) == 0 {
		return b.Resources.String()
	}
	return fmt.Sprintf("%s with the labels %s", b.Resources, b.Selector)
}

// Demand is a number of things that are alike, and that Ray has not placed.
type Demand struct {
	Kind  DemandKind
	Count int
	// Name is an actor's class, or a replica's deployment.
	Name string
	// Job is the submission id of the job that asks. It is empty if Ray cannot tell.
	Job string
	// Bundles are what each of them asks for. Only a placement group has several.
	Bundles []Bundle
	// Strategy is empty for all but placement groups, and for those of which Ray does not tell it.
	Strategy string
}

// IsGroup reports whether the demand is for several bundles at once.
func (d Demand) IsGroup() bool {
	return d.Kind == KindPlacementGroup || len(d.Bundles) > 1 || d.Bundles[0].Count > 1
}

// Wants says what each of the things asks for: "{GPU: 1}", or "4 x {GPU: 1} (STRICT_SPREAD)".
func (d Demand) Wants() string {
	if !d.IsGroup() {
		return clip.Text(d.Bundles[0].String(), maxWants)
	}
	text := clip.Text(d.listBundles(), maxWants)
	if d.Strategy == StrictPack || d.Strategy == StrictSpread {
		text += " (" + d.Strategy + ")"
	}
	return text
}

func (d Demand) listBundles() string {
	parts := make([]string, len(d.Bundles))
	for i, bundle := range d.Bundles {
		parts[i] = fmt.Sprintf("%d x %s", bundle.Count, bundle)
	}
	slices.Sort(parts)
	return strings.Join(parts, " and ")
}

// addBundle drops the shapes past the limit, which can only make a group seem easier to place.
func (d *Demand) addBundle(bundle Bundle) {
	at := slices.IndexFunc(d.Bundles, bundle.isLike)
	if at >= 0 {
		d.Bundles[at].Count += bundle.Count
	} else if len(d.Bundles) < maxBundleShapes {
		d.Bundles = append(d.Bundles, bundle)
	}
}

func (b Bundle) isLike(other Bundle) bool {
	return maps.Equal(b.Resources, other.Resources) && maps.Equal(b.Selector, other.Selector)
}

func (d Demand) isLike(other Demand) bool {
	sameOwner := d.Kind == other.Kind && d.Name == other.Name && d.Job == other.Job
	return sameOwner && slices.EqualFunc(d.Bundles, other.Bundles, func(a, b Bundle) bool {
		return a.Count == b.Count && a.isLike(b)
	})
}

// size is about the bytes that a bundle takes in memory.
func (b Bundle) size() int {
	size := entryOverhead
	for name := range b.Resources {
		size += len(name) + 24
	}
	for key, value := range b.Selector {
		size += len(key) + len(value) + 32
	}
	return size
}
