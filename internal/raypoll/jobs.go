package raypoll

import (
	"context"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/mask"
	"github.com/heliostat/heliostat/internal/ray"
)

const (
	jobInterval = time.Second
	// A job is polled faster at first, since a short one should not take a second longer for being watched.
	eagerInterval = 200 * time.Millisecond
	eagerFor      = 10 * time.Second
)

// JobOrder says which job to follow, and what to do about it.
type JobOrder struct {
	// Dashboard is empty while the job has no head. The poller then only keeps what it has read.
	ray.Dashboard
	// Attempt tells one attempt's order from another's, whose answers must not be mixed up.
	Attempt string
	// ID is empty to ask only for the session.
	ID string
	// Submit is a request to send if Ray lacks the job and is still in Session.
	Submit  string
	Session string
	// SubmitPatience, unless it is zero, is how long Ray may answer Submit with errors before that is a Rejection.
	SubmitPatience time.Duration
	// Code has the URIs of stored packages, which the head must have until the job starts.
	Code string
	// EnvSecret names the variables to add to Submit, and to mask in every report.
	EnvSecret string
	Stop      bool
	// WantLog asks for a report with LogSettled, which comes within a bounded time whatever Ray does.
	WantLog bool
	// Receipt names a package to look for once the job has ended. The report then gets ReceiptSettled, within seconds.
	Receipt string
}

// sameJob reports whether an answer to one order is also an answer to the other.
func (o JobOrder) sameJob(other JobOrder) bool { return o.Attempt == other.Attempt && o.ID == other.ID }

// JobReport is Ray's latest answer.
type JobReport struct {
	// Asked is when the question was put. It is zero until there is an answer.
	Asked time.Time
	// Failure is why there is no answer.
	Failure string
	// Job is nil, and Session set, if Ray has no such job.
	Job     *ray.Job
	Session string
	// Seen tells that Ray has had the job at some time.
	Seen bool
	// Rejection is why Ray will never take the job.
	Rejection string
	// Code is the order's, once a head that lacks the job has those packages.
	Code string
	// Unusable is why the job's stored code or env Secret cannot be handed over.
	Unusable *cause.Cause
	// DeadNodes are the cluster's, once the job has failed.
	DeadNodes []ray.DeadNode
	// DeadNodesUnknown tells that the question about them went unanswered.
	DeadNodesUnknown bool
	// Log is the end of the driver's log, once the job has ended.
	Log string
	// EarlierLog is the end of the log as it was last read while the job ran. A change of it wakes no controller.
	EarlierLog string
	// LogSettled tells that it is not worth waiting for more of the log.
	LogSettled bool
	// ReceiptSettled tells that the order's Receipt is in Ray, or that it is not worth waiting for.
	ReceiptSettled bool

	// firstRefused is when Ray first answered Submit with an error that may pass.
	firstRefused time.Time
	// mask is nil until the job's env Secret has been read.
	mask *mask.Mask
}

// Answered reports whether Ray answered the latest question.
func (r JobReport) Answered() bool { return !r.Asked.IsZero() && r.Failure == "" }

// Ended reports whether Ray has given its verdict.
func (r JobReport) Ended() bool { return r.Job != nil && ray.Ended(r.Job.Status) }

// Jobs submits, follows and stops jobs.
type Jobs struct {
	Waker
	HTTP *http.Client
	Code Code

	followers followers[*jobFollower]
	crowds    crowds
}

type jobFollower = follower[JobOrder, JobReport]

// Latest is the last report about the attempt and the job that an order names. It sends nothing to Ray.
func (p *Jobs) Latest(key types.NamespacedName, order JobOrder) JobReport {
	f := p.followers.get(key)
	if f == nil || !f.currentOrder().sameJob(order) {
		return JobReport{}
	}
	return f.latest().masked(order)
}

// Follow starts or changes the polling for a key. The order is carried out in the background.
func (p *Jobs) Follow(key types.NamespacedName, order JobOrder) {
	p.followers.update(key, func(old *jobFollower) *jobFollower {
		if old != nil && old.currentOrder() == order {
			return old
		}
		if old != nil {
			old.stop()
		}
		f := newFollower[JobOrder, JobReport](p.Waker, key, order)
		var predecessor *jobFollower
		if old != nil && old.currentOrder().sameJob(order) {
			predecessor = old
			f.report = inherit(old.latest(), order)
		}

		if order.URL == "" {
			go p.takeLastLook(f, predecessor)
		} else {
			go p.run(f, key.Namespace)
		}
		return f
	})
}

// inherit is what still holds of a report under a new order. Above all it remembers that Ray has had the job,
// which must then never be sent again.
func inherit(report JobReport, order JobOrder) JobReport {
	if report.Ended() {
		return report
	}
	if order.URL == "" {
		return report.memory()
	}
	report.LogSettled = false
	return report
}

// memory is the part of a report that outlasts the answer.
func (r JobReport) memory() JobReport {
	return JobReport{Seen: r.Seen, Rejection: r.Rejection, EarlierLog: r.EarlierLog, firstRefused: r.firstRefused, mask: r.mask}
}

// Forget ends the polling for a key.
func (p *Jobs) Forget(key types.NamespacedName) { p.followers.forget(key) }

// run polls until the job has ended, and its log has been read.
func (p *Jobs) run(f *jobFollower, namespace string) {
	order := f.currentOrder()
	client := measuredClient(p.HTTP, order.Dashboard)
	handover := &jobHandover{code: p.Code, namespace: namespace, head: client, order: order}
	began := time.Now()
	leave := p.crowds.join(order.URL)
	defer leave()
	if order.ID != "" {
		go copyLog(f, client)
	}
	if order.WantLog {
		go settleLogInTime(f)
	}

	seekReceipt := sync.OnceFunc(func() { go awaitReceipt(f, client) })

	poll(f.ctx, nil, func() time.Duration {
		last := f.latest()
		if last.Ended() && order.Receipt != "" && !last.ReceiptSettled {
			seekReceipt()
		}
		if last.Ended() && last.LogSettled {
			return finished
		}
		report := handover.ask(f.ctx, last)
		f.publish(func(stored *JobReport) { stored.take(report) }, isJobNews)

		if report.Ended() && !last.Ended() {
			return 0 // the receipt is looked for at once
		}
		interval := jobInterval
		if time.Since(began) < eagerFor {
			interval = eagerInterval
		}
		return max(interval, p.crowds.leastPause(order))
	})
}

// take stores a new answer, and keeps what was learnt about the log while the question was on its way.
func (r *JobReport) take(answer JobReport) {
	answer.EarlierLog = r.EarlierLog
	answer.LogSettled = answer.LogSettled || r.LogSettled
	answer.ReceiptSettled = r.ReceiptSettled
	*r = answer
}

// isJobNews is true of the first answer, and of one that differs in more than its time and EarlierLog.
func isJobNews(before, after JobReport) bool {
	if before.Asked.IsZero() != after.Asked.IsZero() {
		return true
	}
	before.Asked = after.Asked
	before.EarlierLog = after.EarlierLog
	// Two masks must not be compared: the controller's first use of one writes to it.
	if before.mask != nil {
		before.mask = after.mask
	}
	return anyChange(before, after)
}

// ask carries out an order once, and reports how that went.
func ask(ctx context.Context, client ray.Client, order JobOrder, last JobReport) JobReport {
	if last.Ended() {
		readFinalLog(ctx, client, order.ID, &last)
		return last
	}

	report := last.memory()
	report.Asked = time.Now()
	if err := carryOut(ctx, client, order, &report); err != nil {
		report.Failure = err.Error()
		report.Job = nil
	}
	return report
}

func carryOut(ctx context.Context, client ray.Client, order JobOrder, report *JobReport) error {
	if err := lookUp(ctx, client, order.ID, report); err != nil {
		return err
	}
	if maySubmit(order, *report) {
		if err := submit(ctx, client, order, report); err != nil {
			return err
		}
	}
	if report.Job == nil {
		report.LogSettled = order.WantLog
		return nil
	}

	report.Seen = true
	if report.Job.Status == "FAILED" {
		nodes, err := readDeadNodes(ctx, client)
		report.DeadNodes = nodes
		report.DeadNodesUnknown = err != nil && !ray.Rejected(err)
	}
	if report.Ended() {
		readFinalLog(ctx, client, order.ID, report)
		return nil
	}
	if order.Stop {
		return client.Stop(ctx, order.ID)
	}
	return nil
}

// lookUp reports the job or, if Ray does not have it, the session.
func lookUp(ctx context.Context, client ray.Client, id string, report *JobReport) error {
	var err error
	if id != "" {
		report.Job, err = client.Job(ctx, id)
	}
	if err != nil || report.Job != nil {
		return err
	}
	report.Session, err = client.SessionName(ctx)
	return err
}

// maySubmit is true only if the job cannot have run. In another session, Ray may have lost the record of a run.
func maySubmit(order JobOrder, report JobReport) bool {
	neverSent := report.Job == nil && !report.Seen && report.Rejection == ""
	return order.Submit != "" && neverSent && report.Session == order.Session
}

func submit(ctx context.Context, client ray.Client, order JobOrder, report *JobReport) error {
	err := client.Submit(ctx, order.Submit)
	if ray.FailedInRay(err) && report.firstRefused.IsZero() {
		report.firstRefused = report.Asked
	}
	outOfPatience := order.SubmitPatience > 0 && report.Asked.Sub(report.firstRefused) > order.SubmitPatience
	if ray.BadRequest(err) || (ray.FailedInRay(err) && outOfPatience) {
		report.Rejection = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	report.Job = &ray.Job{Status: "PENDING"}
	return nil
}
