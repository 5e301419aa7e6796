package raypoll

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/joboutput"
	"github.com/heliostat/heliostat/internal/ray"
)

const (
	// outputPatience bounds all the tries at one output, with their waits for a turn.
	outputPatience = 5 * time.Minute
	// outputTryTimeout bounds how long one try holds its turn.
	outputTryTimeout = 90 * time.Second
	outputTries      = 4
	outputRetryStep  = 2 * time.Second
)

// OutputOrder says whose output to save.
type OutputOrder struct {
	ray.Dashboard
	JobID string
	// Dir is relative to Ray's log directory. No two RayJobs have the same.
	Dir string
}

// OutputReport is empty until the output is saved, or given up.
type OutputReport struct {
	Done bool
	// Err is why the output was not saved. It can be joboutput.ErrTooLarge or joboutput.ErrLost.
	Err error
	// Package is empty if there was no file.
	Package string
	Files   int
	Bytes   int64
	// Gaps says what had to be left out, if anything.
	Gaps string
}

// Outputs saves what finished jobs wrote. Saving an output twice stores it once, so a restart just begins again.
type Outputs struct {
	Waker
	HTTP *http.Client
	// Live and Writer reach the Secrets, which no cache holds.
	Live   client.Reader
	Writer client.Writer

	followers followers[*outputFollower]
}

type outputFollower = follower[OutputOrder, OutputReport]

// Latest is the report about the output in a directory. It sends nothing to Ray.
func (p *Outputs) Latest(key types.NamespacedName, dir string) OutputReport {
	f := p.followers.get(key)
	if f == nil || f.currentOrder().Dir != dir {
		return OutputReport{}
	}
	return f.latest()
}

// Follow has an output saved in the background, once. A later order for the same output can only change the address.
func (p *Outputs) Follow(key types.NamespacedName, order OutputOrder) {
	p.followers.update(key, func(old *outputFollower) *outputFollower {
		if old != nil && old.currentOrder().Dir == order.Dir {
			old.setOrder(order)
			return old
		}
		if old != nil {
			old.stop()
		}
		f := newFollower[OutputOrder, OutputReport](p.Waker, key, order)
		go p.run(f, codestore.Store{Reader: p.Live, Writer: p.Writer, Namespace: key.Namespace})
		return f
	})
}

// Forget ends the saving for a key.
func (p *Outputs) Forget(key types.NamespacedName) { p.followers.forget(key) }

func (p *Outputs) run(f *outputFollower, store codestore.Store) {
	ctx, cancel := context.WithTimeout(f.ctx, outputPatience)
	defer cancel()

	var report OutputReport
	tries := 0
	poll(ctx, nil, func() time.Duration {
		report = p.save(ctx, f.currentOrder(), store)
		tries++
		isFinal := errors.Is(report.Err, joboutput.ErrTooLarge) || errors.Is(report.Err, joboutput.ErrLost)
		if report.Err == nil || isFinal || tries == outputTries {
			return finished
		}
		return time.Duration(tries) * outputRetryStep
	})

	report.Done = true
	f.publish(func(stored *OutputReport) { *stored = report }, anyChange)
}

func (p *Outputs) save(ctx context.Context, order OutputOrder, store codestore.Store) OutputReport {
	endTurn, err := ray.TakeTurnForFiles(ctx)
	if err != nil {
		return OutputReport{Err: errors.New("the operator was busy with other jobs' outputs")}
	}
	defer endTurn()
	ctx, cancel := context.WithTimeout(ctx, outputTryTimeout)
	defer cancel()

	source := joboutput.Source{Ray: measuredClient(p.HTTP, order.Dashboard), JobID: order.JobID, Dir: order.Dir}
	archive, err := joboutput.Collect(ctx, source)
	if err != nil || archive.Files == 0 {
		return OutputReport{Err: err, Gaps: archive.Gaps}
	}

	stored, err := store.Put(ctx, archive.Data)
	if err != nil {
		return OutputReport{Err: fmt.Errorf("the output's Secrets could not be written: %w", err)}
	}
	return OutputReport{
		Package: codestore.ZipRef(stored.Digest).Name,
		Files:   archive.Files,
		Bytes:   archive.Bytes,
		Gaps:    archive.Gaps,
	}
}
