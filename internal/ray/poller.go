package ray

import (
	"context"
	"net/http"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	pollInterval = time.Second
	// A job is polled faster at first, since a short one should not take a second longer for being watched.
	eagerInterval = 200 * time.Millisecond
	eagerFor      = 10 * time.Second
)

// Order says which job to follow, and what to do about it.
type Order struct {
	Dashboard
	// Attempt tells one attempt's order from another's, whose answers must not be mixed up.
	Attempt string
	// ID is empty to ask only for the session.
	ID string
	// Submit is a request to send if Ray lacks the job and is still in Session.
	Submit  string
	Session string
	Stop    bool
}

// Report is Ray's latest answer.
type Report struct {
	// Asked is when the question was put. It is zero until there is an answer.
	Asked time.Time
	// Failure is why there is no answer.
	Failure string
	// Job is nil, and Session set, if Ray has no such job.
	Job     *Job
	Session string
	// Seen tells that Ray has had the job at some time.
	Seen bool
	// Rejection is why Ray will never take the job.
	Rejection string
	// Log is the end of the driver's log, once the job has ended.
	Log string
}

// Answered reports whether Ray answered the latest question.
func (r Report) Answered() bool { return !r.Asked.IsZero() && r.Failure == "" }

// Poller follows jobs, each on its own, so that a head that hangs delays no other.
type Poller struct {
	Waker
	HTTP *http.Client

	mutex     sync.Mutex
	followers map[types.NamespacedName]*follower
}

type follower struct {
	order  Order
	report Report
	cancel context.CancelFunc
}

// Follow starts or changes the polling for a key, and returns the latest report at once.
func (p *Poller) Follow(key types.NamespacedName, order Order) Report {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	old := p.followers[key]
	if old != nil && old.order == order {
		return old.report
	}
	ctx, cancel := context.WithCancel(p.Context)
	next := &follower{order: order, cancel: cancel}
	if old != nil {
		if old.cancel(); old.order.Attempt == order.Attempt && old.order.ID == order.ID {
			next.report = old.report
		}
	}
	if p.followers == nil {
		p.followers = map[types.NamespacedName]*follower{}
	}
	p.followers[key] = next
	go p.run(ctx, key, next, next.report)
	return next.report
}

// Forget ends the polling for a key.
func (p *Poller) Forget(key types.NamespacedName) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if old := p.followers[key]; old != nil {
		old.cancel()
		delete(p.followers, key)
	}
}

func (p *Poller) run(ctx context.Context, key types.NamespacedName, f *follower, last Report) {
	for began := time.Now(); last.Job == nil || !Ended(last.Job.Status); {
		report := ask(ctx, client{p.HTTP, f.order.Dashboard}, f.order, last)
		if ctx.Err() != nil {
			return
		}
		p.mutex.Lock()
		f.report = report
		p.mutex.Unlock()
		first := last.Asked.IsZero()
		if last.Asked = report.Asked; first || !reflect.DeepEqual(last, report) {
			p.Wake(key)
		}
		last = report

		interval := pollInterval
		if time.Since(began) < eagerFor {
			interval = eagerInterval
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
	}
}

func ask(ctx context.Context, c client, order Order, last Report) Report {
	report := Report{Asked: time.Now(), Seen: last.Seen, Rejection: last.Rejection}
	if err := carryOut(ctx, c, order, &report); err != nil {
		report.Failure, report.Job = err.Error(), nil
	}
	return report
}

func carryOut(ctx context.Context, c client, order Order, report *Report) (err error) {
	if order.ID != "" {
		if report.Job, err = c.job(ctx, order.ID); err != nil {
			return err
		}
	}
	if report.Job == nil {
		if report.Session, err = c.session(ctx); err != nil {
			return err
		}
		if order.Submit == "" || report.Seen || report.Rejection != "" || report.Session != order.Session {
			return nil
		}
		if err = c.submit(ctx, order.Submit); refused(err, http.StatusBadRequest, "") {
			report.Rejection = err.Error()
			return nil
		} else if err != nil {
			return err
		}
		report.Job = &Job{Status: "PENDING"}
	}
	report.Seen = true
	if Ended(report.Job.Status) {
		if report.Log, err = c.logTail(ctx, order.ID, report.Job.Node); err != nil {
			report.Log += "[the log could not be read whole: " + err.Error() + "]"
		}
	} else if order.Stop {
		return c.stop(ctx, order.ID)
	}
	return nil
}
