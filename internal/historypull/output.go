package historypull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/historystore"
	"github.com/heliostat/heliostat/internal/ray"
)

func (p *pull) pullOutput(ctx context.Context, sites []*site) {
	job := p.own()
	isDue := job.ended || p.depth == Last
	if p.source.OutputDir == "" || job.node == "" || !isDue || p.hasOutput {
		return
	}

	out := newOutput(p.budgets, job.node, p.catalog.all())
	hasDriver := len(sites) > 0 && sites[0].node == job.node
	if !hasDriver && len(out.stored) == 0 {
		out.lack("the files on the driver's node, which was lost", "")
	}

	// The driver's files win over others of the same name, so the others are claimed after them.
	driverClaimed := make(chan struct{})
	var group errgroup.Group
	group.SetLimit(sitesAtOnce)
	for i, at := range sites {
		group.Go(func() error {
			names, err := p.listOutput(ctx, at, out)
			if i > 0 {
				<-driverClaimed
			}
			names = slices.DeleteFunc(names, func(name string) bool { return !out.claim(name, at) })
			if i == 0 {
				close(driverClaimed)
			}
			return p.reportOutput(at, out, cmp.Or(err, p.copyOutputs(ctx, at, out, names)))
		})
	}
	err := group.Wait()

	p.hasOutput = job.ended && err == nil && len(sites) > 0
	if gaps := out.describeGaps(); gaps != "" {
		p.cuts.set("output", gaps)
	} else {
		p.cuts.clear("output")
	}
}

func (p *pull) reportOutput(at *site, out *output, err error) error {
	if isOfStore(err) {
		p.fail(err)
	}
	if err != nil {
		out.lack("files that could not be read, because "+p.explain(err), "those on "+at.name())
	}
	return err
}

// listOutput gives the names of files, which are relative to the output directory and stay within it.
func (p *pull) listOutput(ctx context.Context, at *site, out *output) ([]string, error) {
	dir := p.source.OutputDir
	var listed []string
	err := at.try(ctx, func(by route) (err error) {
		listed, err = by.listAll(ctx, dir, 2*p.budgets.OutputFiles) // directories count too
		return err
	})
	if errors.Is(err, ray.ErrTooManyFiles) {
		out.lack(out.pastFiles(), "")
	} else if err != nil {
		return nil, err
	}

	var names []string
	for _, path := range listed {
		name, isBelow := strings.CutPrefix(path, dir+"/")
		if strings.HasSuffix(path, "/") {
			continue
		}
		if !isBelow || !isSafeName(name) {
			out.lack("files whose names are not safe to write", fmt.Sprintf("%.100q", p.mask.Text(name)))
			continue
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// isSafeName reports whether a name leads only downwards, on Windows too, and can be printed.
func isSafeName(name string) bool {
	const maxName = 1 << 10
	isUnsafe := func(r rune) bool { return r < ' ' || r == 0x7f || r == '\\' }
	return name != "." && len(name) <= maxName && fs.ValidPath(name) && !strings.ContainsFunc(name, isUnsafe)
}

func (p *pull) copyOutputs(ctx context.Context, at *site, out *output, names []string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	for _, name := range names {
		group.Go(func() error {
			file := history.File{Role: history.Output, Pod: at.pod, Name: name}
			err := at.tryHard(ctx, func(by route) error { return p.copyOutput(ctx, by, out, file) })
			if errors.Is(err, ray.ErrUnreadable) || errors.Is(err, errChanged) {
				out.lack("files that were unreadable or still being written", fmt.Sprintf("%.100q", name))
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

// copyOutput stores a file whole or not at all. It does not mask it, which would damage it.
func (p *pull) copyOutput(ctx context.Context, by route, out *output, file history.File) error {
	path := p.source.OutputDir + "/" + file.Name
	seen, err := by.peek(ctx, path, 0, 0)
	if err != nil {
		return err
	}
	earlier, wasStored := out.stored[file.Name]
	isSame := wasStored && earlier.Size == seen.size && !slices.ContainsFunc(earlier.Chunks, func(chunk history.Chunk) bool {
		return chunk.Check != seen.version
	})
	if isSame || !out.reserve(file.Name, seen.size-earlier.Size) {
		return nil
	}

	file.Number = p.catalog.nextNumber()
	if seen.size > 0 {
		err = p.stream(ctx, by, stretch{name: path, to: seen.size}, func(data []byte) ([]byte, error) {
			piece := historystore.Piece{From: file.Size, To: file.Size + int64(len(data)), Data: data}
			piece.Check = seen.version
			return nil, ofStore(p.store.Append(ctx, p.at, &file, piece))
		})
	}
	if err != nil {
		out.reserve(file.Name, earlier.Size-seen.size)
		_ = p.store.Release(ctx, p.at, file, nil) // what is left expires with the record
		return err
	}

	p.catalog.replace(earlier.Number, file)
	if !wasStored {
		return nil
	}
	if err := p.catalog.save(ctx); err != nil {
		return err
	}
	return ofStore(p.store.Release(ctx, p.at, earlier, nil))
}
