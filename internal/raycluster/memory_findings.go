package raycluster

import (
	"crypto/sha256"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/internal/validate"
)

// lastFindings spares validating a cluster again until something that the validator is shown has changed.
type lastFindings struct {
	shown  shownToValidator
	result validate.Result
}

type shownToValidator struct {
	// metadata includes the generation, which stands for the spec.
	metadata    [sha256.Size]byte
	state       rayv1.ClusterState
	decodeError string
}

// of gives findings that are shared with later passes: do not change them.
func (l *lastFindings) of(cluster *rayv1.RayCluster, cfg *config.Config) validate.Result {
	subject := *cluster
	subject.ResourceVersion = ""
	subject.Status = rayv1.RayClusterStatus{State: cluster.Status.State}

	metadata, _ := subject.ObjectMeta.Marshal() // it has nothing that could fail
	shown := shownToValidator{metadata: sha256.Sum256(metadata), state: subject.Status.State, decodeError: subject.DecodeError}
	if shown != l.shown {
		l.shown = shown
		l.result = validate.Cluster(&subject, cfg)
	}
	return l.result
}
