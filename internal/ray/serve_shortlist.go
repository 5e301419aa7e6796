package ray

import (
	"cmp"
	"slices"

	"github.com/heliostat/heliostat/internal/clip"
)

// The bounds of ServeQuery.Room.
const (
	LeastRoom = 32 << 10
	MostRoom  = 256 << 10
)

// entryOverhead is what an entry takes in a status besides its texts.
const entryOverhead = 64

// entry is an application or a deployment.
type entry struct {
	name    string
	status  string
	message string
	wanted  int
	running int
	// rank is lowest for what most needs attention. A service's decisions treat entries of one rank alike.
	rank        int
	deployments []entry
}

func rankOfApplication(app entry) int {
	rank := 4
	switch app.status {
	case "DEPLOY_FAILED", "UNHEALTHY":
		rank = 0
	case "DEPLOYING":
		rank = 2
	case "RUNNING":
		rank = 6
	}
	if !slices.ContainsFunc(app.deployments, entry.lacksReplicas) {
		rank++
	}
	return rank
}

func rankOfDeployment(deployment entry) int {
	switch {
	case deployment.lacksReplicas():
		return 0
	case deployment.status != "HEALTHY":
		return 1
	default:
		return 2
	}
}

func (e entry) lacksReplicas() bool { return e.running < e.wanted }

func (e entry) sizeWithoutMessage() int {
	return entryOverhead + clip.StoredSize(e.name) + clip.StoredSize(e.status)
}

// ownSize leaves out an application's deployments.
func (e entry) ownSize() int { return e.sizeWithoutMessage() + clip.StoredSize(e.message) }

func (e entry) size() int {
	size := e.ownSize()
	for _, deployment := range e.deployments {
		size += deployment.ownSize()
	}
	return size
}

func (e entry) omittedMessages() int {
	count := 0
	if e.message == clip.Gap {
		count++
	}
	for _, deployment := range e.deployments {
		count += deployment.omittedMessages()
	}
	return count
}

// shortlist keeps the entries that matter most, of any number.
type shortlist struct {
	room    int
	entries []entry
	// added and addedSize are of every entry so far, and untrimmed is the size of those since the last trim.
	added     int
	addedSize int
	untrimmed int
}

func (l *shortlist) add(e entry) {
	size := e.size()
	l.entries = append(l.entries, e)
	l.added++
	l.addedSize += size
	l.untrimmed += size
	if l.untrimmed > l.room {
		l.entries = l.trimmed()
		l.untrimmed = 0
	}
}

// trimmed gives half of the room to messages, so that a few tracebacks do not crowd out the names.
func (l *shortlist) trimmed() []entry {
	left := &space{names: l.room / 2, messages: l.room / 2}
	return left.fill(l.entries)
}

// space is the room that is left.
type space struct {
	names    int
	messages int
}

// fill takes entries by rank and then by name. It takes the first of each rank even if there is no room.
func (s *space) fill(entries []entry) []entry {
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(a.rank-b.rank, cmp.Compare(a.name, b.name)) })

	var taken []entry
	for i, e := range entries {
		firstOfRank := i == 0 || e.rank != entries[i-1].rank
		if s.names <= 0 && !firstOfRank {
			continue
		}
		s.names -= e.sizeWithoutMessage()
		e.message = s.fit(e.message)
		e.deployments = s.fill(e.deployments)
		taken = append(taken, e)
	}
	return taken
}

func (s *space) fit(message string) string {
	size := clip.StoredSize(message)
	if size > s.messages {
		return clip.Gap
	}
	s.messages -= size
	return message
}
