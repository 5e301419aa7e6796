package recorder

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/historydraft"
	"github.com/heliostat/heliostat/internal/lastsnapshot"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/usage"
)

const (
	// lastLinesPerPass bounds the calls when many pods die together, which they then do alike.
	lastLinesPerPass = 10
	// lastLinesTimeout is short, because the kubelet of a lost node never answers.
	lastLinesTimeout = 4 * time.Second
)

// death is a container whose last lines have yet to be read.
type death struct {
	historydraft.NewDeath
	pod *corev1.Pod
}

// note enters in the record what Kubernetes shows.
func (r *run) note(ctx context.Context, seen *sight) {
	told := r.told
	r.told = news{}
	r.noteSubject(seen)

	var deaths []death
	notePod := func(pod *corev1.Pod) {
		for _, found := range r.draft.NotePod(pod, seen.now) {
			deaths = append(deaths, death{NewDeath: found, pod: pod})
		}
	}
	present := make(map[types.UID]string, len(seen.pods))
	for _, pod := range seen.pods {
		present[pod.UID] = pod.ResourceVersion
		if r.podVersions[pod.UID] != pod.ResourceVersion {
			notePod(pod)
		}
	}
	for _, object := range told.gone {
		pod, isPod := object.(*corev1.Pod)
		if isPod && (podstate.NodeType(pod) != "" || (seen.job != nil && isSubmitterOf(seen.job, pod))) {
			notePod(pod)
		}
	}
	r.podVersions = present
	r.draft.NoteOnlyPods(present, seen.now)
	r.noteDeaths(ctx, deaths)

	r.draft.NoteHeld(heldBy(seen.pods), seen.now)
	for _, event := range told.events {
		r.draft.NoteEvent(event)
	}
}

func (r *run) noteSubject(seen *sight) {
	switch object := r.object.(type) {
	case *rayv1.RayJob:
		r.draft.NoteJob(object, seen.now)
	case *rayv1.RayCluster:
		r.draft.NoteCluster(object, seen.now)
	default:
		r.draft.NoteMissedEnd(seen.now)
	}

	if seen.isGone {
		r.draft.NoteDeleted(seen.now)
	}
	hostIsRecorded := seen.isShared && seen.cluster != nil && lastsnapshot.IsRecorded(seen.cluster)
	if attempt := r.draft.Latest(); attempt != nil && hostIsRecorded && attempt.ClusterRecord == "" {
		attempt.ClusterRecord = subjectOf(seen.cluster).key().ID
	}
}

// heldBy leaves out submitters, as a job's resource-seconds do.
func heldBy(pods []*corev1.Pod) usage.Amounts {
	var ofClusters []*corev1.Pod
	for _, pod := range pods {
		if podstate.NodeType(pod) != "" {
			ofClusters = append(ofClusters, pod)
		}
	}
	return usage.Round(usage.Held(ofClusters...))
}

// noteDeaths reads last lines at once, since the operator keeps a dead pod for only a few seconds.
func (r *run) noteDeaths(ctx context.Context, deaths []death) {
	if len(deaths) == 0 {
		return
	}
	r.schedule.sawDeath = true
	if !r.secrets.isComplete {
		r.draft.SetCut("last lines", "Some containers' last lines were not kept, because the Secrets to mask could not be read.")
		return
	}
	if len(deaths) > lastLinesPerPass {
		deaths = deaths[:lastLinesPerPass]
		r.draft.SetCut("last lines", "Where many containers died together, only the last lines of 10 are kept.")
	}

	ctx, cancel := context.WithTimeout(ctx, lastLinesTimeout)
	defer cancel()
	logs := make([]string, len(deaths))
	var reads errgroup.Group
	for i, dead := range deaths {
		reads.Go(func() error {
			log, err := doctor.LogsOf(r.core.CoreV1())(ctx, dead.pod, dead.Container, dead.Restarted)
			if err == nil {
				logs[i] = log
			}
			return err
		})
	}
	if reads.Wait() != nil {
		r.draft.SetCut("last lines", "Some containers' last lines could not be read, as when their pods or nodes had gone.")
	}

	for i, dead := range deaths {
		r.draft.NoteLastLines(dead.NewDeath, r.secrets.hide(logs[i]))
	}
}
