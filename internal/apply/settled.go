package apply

import (
	"crypto/sha256"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// settledMemory only bounds memory. An object that is forgotten is compared once more.
const settledMemory = 15 * time.Minute

// pairing is one version of a stored object, and all that is wanted of it. Whether a write is needed follows from
// those two alone, so a pairing that needed none once never will.
type pairing struct {
	version string
	wanted  wantedDigest
}

type wantedDigest [sha256.Size]byte

// digestOf is zero for other projects' kinds, which have no cheap encoding, and so are compared each time.
func digestOf(wanted client.Object) wantedDigest {
	message, hasProtobuf := wanted.(interface{ Marshal() ([]byte, error) })
	if !hasProtobuf {
		return wantedDigest{}
	}
	encoded, err := message.Marshal()
	if err != nil {
		return wantedDigest{}
	}
	return sha256.Sum256(encoded)
}

func (a Applier) isSettled(live client.Object, wanted wantedDigest) bool {
	if a.settled == nil {
		return false
	}
	known, _ := a.settled.Get(live.GetUID())
	return known == pairing{version: live.GetResourceVersion(), wanted: wanted}
}

func (a Applier) noteSettled(live client.Object, wanted wantedDigest) {
	if a.settled != nil && wanted != (wantedDigest{}) && live.GetUID() != "" {
		a.settled.Set(live.GetUID(), pairing{version: live.GetResourceVersion(), wanted: wanted}, settledMemory)
	}
}
