// Package raypoll asks Ray in the background, so that no reconcile waits for it.
package raypoll

import (
	"context"
	"net/http"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/ray"
)

const (
	pollInterval = time.Second
	// A job is polled faster at first, since a short one should not take a second longer for being watched.
	eagerInterval = 200 * time.Millisecond
	eagerFor      = 10 * time.Second
)

// JobOrder says which job to follow, and what to do about it.
type JobOrder struct {
	ray.Dashboard
	// Attempt tells one attempt's order from another's, whose answers must not be mixed up.
	Attempt string
	// ID is empty to ask only for the session.
	ID string
	// Submit is a request to send if Ray lacks the job and is still in Session.
	Submit  string
	Session string
	Stop    bool
}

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
	// Log is the end of the driver's log, once the job has ended.
	Log string
}

// Answered reports whether Ray answered the latest question.
func (r JobReport) Answered() bool { return !r.Asked.IsZero() && r.Failure == "" }

// Jobs follows jobs, each on its own, so that a head that hangs delays no other.
type Jobs struct {
	Waker
	HTTP *http.Client

	mutex     sync.Mutex
	followers map[types.NamespacedName]*follower
}

type follower struct {
	order  JobOrder
	report JobReport
	cancel context.CancelFunc
}

// Latest is the last report about the attempt and the job that an order names. It sends nothing to Ray.
func (p *Jobs) Latest(key types.NamespacedName, order JobOrder) JobReport {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	f := p.followers[key]
	if f == nil || f.order.Attempt != order.Attempt || f.order.ID != order.ID {
		return JobReport{}
	}
	return f.report
}

// Follow starts or changes the polling for a key. The order is carried out in the background.
func (p *Jobs) Follow(key types.NamespacedName, order JobOrder) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	old := p.followers[key]
	if old != nil && old.order == order {
		return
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
}

// Forget ends the polling for a key.
func (p *Jobs) Forget(key types.NamespacedName) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if old := p.followers[key]; old != nil {
		old.cancel()
		delete(p.followers, key)
	}
}

func (p *Jobs) run(ctx context.Context, key types.NamespacedName, f *follower, last JobReport) {
	for began := time.Now(); last.Job == nil || !ray.Ended(last.Job.Status); {
		report := ask(ctx, ray.Client{HTTP: p.HTTP, Dashboard: f.order.Dashboard}, f.order, last)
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

func ask(ctx context.Context, c ray.Client, order JobOrder, last JobReport) JobReport {
	report := JobReport{Asked: time.Now(), Seen: last.Seen, Rejection: last.Rejection}
	if err := carryOut(ctx, c, order, &report); err != nil {
		report.Failure, report.Job = err.Error(), nil
	}
	return report
}

func carryOut(ctx context.Context, c ray.Client, order JobOrder, report *JobReport) (err error) {
	if order.ID != "" {
		if report.Job, err = c.Job(ctx, order.ID); err != nil {
			return err
		}
	}
	if report.Job == nil {
		if report.Session, err = c.SessionName(ctx); err != nil {
			return err
		}
		if order.Submit == "" || report.Seen || report.Rejection != "" || report.Session != order.Session {
			return nil
		}
		if err = c.Submit(ctx, order.Submit); ray.BadRequest(err) {
			report.Rejection = err.Error()
			return nil
		} else if err != nil {
			return err
		}
		report.Job = &ray.Job{Status: "PENDING"}
	}
	report.Seen = true
	if ray.Ended(report.Job.Status) {
		if report.Log, err = c.LogTail(ctx, order.ID, report.Job.Node); err != nil {
			report.Log += "[the log could not be read whole: " + err.Error() + "]"
		}
	} else if order.Stop {
		return c.Stop(ctx, order.ID)
	}
	return nil
}
