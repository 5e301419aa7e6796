package recorder

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/alarm"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historydraft"
	"github.com/heliostat/heliostat/internal/historypull"
	"github.com/heliostat/heliostat/internal/lastsnapshot"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	cheapInterval = 15 * time.Second
	heavyInterval = time.Minute
	// shortestInterval keeps a cluster whose pods keep dying from being asked without a pause.
	shortestInterval = 5 * time.Second
	// timeToSettle lets Ray's workers report the last states of their tasks, which they do each second.
	timeToSettle = 1500 * time.Millisecond
	// lastVisitTries is for the end of a job. Its cluster may be kept for long, and its head may be busy.
	lastVisitTries = 3

	// slowStart is when a run that has not started is worth a diagnosis, although nothing says that it is broken.
	slowStart = time.Minute
	// diagnosisInterval is for as long as the same trouble lasts.
	diagnosisInterval = 2 * time.Minute

	// secretsPatience is how long a visit waits for Secrets that could not be read, since it pulls nothing without them.
	secretsPatience = 12 * time.Second

	visitTimeout = 2 * time.Minute
	// snapshotTimeout leaves time to store the record and to answer, before the operator goes on.
	snapshotTimeout = lastsnapshot.Patience - 8*time.Second
)

// order says what one visit is to do.
type order struct {
	attempt  int
	pull     bool
	depth    historypull.Depth
	diagnose bool
	// ending is the job's state for which this is the last visit, and snapshot the request that it serves.
	ending   string
	snapshot string
}

// schedule remembers what has been asked about the latest attempt.
type schedule struct {
	attempt int
	pulling *historypull.Attempt
	// isForgotten tells that the head has restarted, and knows the job no more.
	isForgotten bool

	visited   time.Time
	heavy     time.Time
	diagnosed time.Time
	// trouble is what the last diagnosis was about.
	trouble  string
	sawDeath bool

	// ending is the job's state for which the last visit has been made.
	ending        string
	endingSeen    time.Time
	endingTries   int
	owesLastVisit bool
	// hasVerdict keeps the diagnosis of an attempt that has ended from giving way to one of its ruins.
	hasVerdict bool

	// snapshot is the token that has been served, and asked is when the one that is open was first seen.
	snapshot string
	asked    time.Time
}

// resume keeps the verdict that an earlier process has reached.
func (s *schedule) resume(draft *historydraft.Draft) {
	if attempt := draft.Latest(); attempt != nil {
		s.attempt = attempt.Number
		s.hasVerdict = !attempt.End.IsZero() && len(attempt.Findings) > 0
	}
}

// planVisit gives the visit to start now, or nil.
func (r *run) planVisit(seen *sight, next *alarm.Alarm) *order {
	s := &r.schedule
	attempt := r.draft.Latest()
	if attempt == nil {
		s.snapshot = wantedSnapshot(seen.cluster) // there is nothing to take
		return nil
	}
	if attempt.Number != s.attempt {
		*s = schedule{attempt: attempt.Number, sawDeath: s.sawDeath, snapshot: s.snapshot}
	}

	plan := s.planLast(seen, attempt, next)
	if plan == nil && !s.owesLastVisit && r.visit == nil {
		plan = s.planRoutine(seen, attempt, next)
	}
	mayYetReadSecrets := !r.secrets.isComplete && seen.now.Sub(r.secrets.failingSince) < secretsPatience
	if plan != nil && mayYetReadSecrets {
		next.At(seen.now.Add(retryDelay))
		return nil
	}
	if plan != nil && r.visit != nil {
		r.visit.giveWayTo(*plan)
		return nil // its end wakes the run
	}
	return plan
}

// wantedSnapshot is empty unless the operator waits for one.
func wantedSnapshot(cluster *rayv1.RayCluster) string {
	if cluster == nil {
		return ""
	}
	if token, isOpen := lastsnapshot.Wanted(cluster); isOpen {
		return token
	}
	return ""
}

// isSpent reports whether a cluster is losing its pods after its last snapshot. A further pull could only fail.
func (s *schedule) isSpent(cluster *rayv1.RayCluster) bool {
	token, _ := lastsnapshot.Wanted(cluster)
	isGoing := cluster.DeletionTimestamp != nil || doctor.IsOff(&cluster.Status)
	return isGoing && token != "" && token == s.snapshot
}

// planLast is for the end of a job's attempt, and for a cluster that is about to lose its pods.
func (s *schedule) planLast(seen *sight, attempt *history.Attempt, next *alarm.Alarm) *order {
	plan := &order{attempt: attempt.Number, pull: true, depth: historypull.Last, ending: endingOf(seen, attempt)}
	if token := wantedSnapshot(seen.cluster); token != s.snapshot {
		plan.snapshot = token
	}
	s.owesLastVisit = plan.ending != s.ending || plan.snapshot != ""
	if !s.owesLastVisit {
		return nil
	}
	if plan.snapshot != "" && s.asked.IsZero() {
		s.asked = seen.now
	}

	if plan.ending != "" && s.endingSeen.IsZero() {
		s.endingSeen = seen.now
	}
	if headIsReady(seen.cluster) && next.Await(s.endingSeen.Add(timeToSettle), seen.now) {
		return nil
	}
	if plan.snapshot == "" && s.endingTries > 0 && next.Await(s.visited.Add(shortestInterval), seen.now) {
		return nil
	}

	switch {
	case seen.job == nil:
		plan.diagnose = seen.cluster != nil && !doctor.IsOff(&seen.cluster.Status) && !s.hasVerdict
	case attempt.Outcome == history.Failed:
		plan.diagnose = !s.hasVerdict
	default:
		plan.diagnose = attempt.Cause != "" && len(attempt.Findings) == 0 && seen.cluster != nil
	}
	return plan
}

// endingOf changes at each step of a job's end that may leave something new to record. It is empty until the first.
func endingOf(seen *sight, attempt *history.Attempt) string {
	if seen.job == nil || attempt.End.IsZero() {
		return ""
	}
	switch {
	case seen.isGone && !historydraft.HasFinished(seen.job):
		return "stopped"
	case !seen.isGone && seen.job.Status.SavingResult:
		return "" // the doctor needs that result, and the cluster is kept for it
	}
	return "ended"
}

func (s *schedule) planRoutine(seen *sight, attempt *history.Attempt, next *alarm.Alarm) *order {
	if seen.isGone || (seen.cluster == nil && !attempt.End.IsZero()) {
		return nil
	}
	plan := &order{attempt: attempt.Number, ending: s.ending}
	plan.diagnose = attempt.End.IsZero() && s.needsDiagnosis(seen, attempt, next)

	// A finished job's cluster is watched for as long as it is kept, unless others' records cover it.
	mayPull := headIsReady(seen.cluster) && !s.isForgotten && (!seen.isShared || attempt.End.IsZero())
	// A diagnosis can quote any job's error, and only a pull learns that job's secret values.
	plan.pull = mayPull && (plan.diagnose || s.sawDeath || !next.Await(s.visited.Add(cheapInterval), seen.now))
	if s.sawDeath || seen.now.Sub(s.heavy) >= heavyInterval {
		plan.depth = historypull.Heavy
	}

	isDue := plan.pull || plan.diagnose
	if !isDue || next.Await(latest(s.visited, s.diagnosed).Add(shortestInterval), seen.now) {
		return nil
	}
	return plan
}

// needsDiagnosis spares the API server while all is well.
func (s *schedule) needsDiagnosis(seen *sight, attempt *history.Attempt, next *alarm.Alarm) bool {
	trouble := troubleIn(seen)
	switch {
	case s.sawDeath:
		return true
	case trouble == "":
		return s.trouble != "" // so that what has passed is no longer told
	case reasons.ClassOf(trouble) != reasons.ClassBroken && next.Await(attempt.Start.Add(slowStart), seen.now):
		return false
	}
	return trouble != s.trouble || !next.Await(s.diagnosed.Add(diagnosisInterval), seen.now)
}

// troubleIn is the reason for which a run is not working, or empty.
func troubleIn(seen *sight) string {
	if seen.job != nil {
		waiting := meta.FindStatusCondition(seen.job.Status.Conditions, rayv1.ConditionComplete)
		hasStarted := seen.job.Status.JobDeploymentStatus == rayv1.JobRunning
		if waiting != nil && (!hasStarted || reasons.ClassOf(waiting.Reason) == reasons.ClassBroken) {
			return waiting.Reason
		}
	}
	if seen.cluster == nil || seen.isShared {
		return ""
	}
	ready := meta.FindStatusCondition(seen.cluster.Status.Conditions, rayv1.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue {
		return ""
	}
	return ready.Reason
}

func headIsReady(cluster *rayv1.RayCluster) bool {
	return cluster != nil && meta.IsStatusConditionTrue(cluster.Status.Conditions, rayv1.ConditionHeadPodReady)
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// began notes that a visit has started.
func (s *schedule) began(plan order, seen *sight) {
	s.sawDeath = false
	if plan.pull {
		s.visited = seen.now
	}
	if plan.pull && plan.depth >= historypull.Heavy {
		s.heavy = seen.now
	}
	if plan.diagnose {
		s.diagnosed = seen.now
		s.trouble = troubleIn(seen)
	}
}

// ended notes that a visit has run its course. A snapshot counts even if it failed, since the operator will not wait.
func (s *schedule) ended(plan order, headFailed bool) {
	if plan.snapshot != "" {
		s.snapshot = plan.snapshot
	}
	if plan.depth != historypull.Last || plan.attempt != s.attempt {
		return
	}
	s.endingTries++
	if !headFailed || s.endingTries >= lastVisitTries || plan.snapshot != "" {
		s.ending = plan.ending
		s.endingTries = 0
	}
}
