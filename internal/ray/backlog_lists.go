package ray

import (
	"slices"
	"strings"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

// The names that Ray gives to the actor that runs an entrypoint, and to a replica or its placement group.
const (
	entrypointPrefix = "_ray_internal_job_actor_"
	replicaPrefix    = "SERVE_REPLICA::"
)

// pendingWork is what the records of a task and of an actor have in common.
type pendingWork struct {
	Bundle
	driver string
	node   string
	group  string
}

func (w *pendingWork) read(a *answer, own jsonstream.Fields) error {
	w.Bundle = Bundle{Resources: Resources{}, Selector: Labels{}, Count: 1}
	own["required_resources"] = a.resources(w.Resources)
	own["label_selector"] = a.labels(w.Selector)
	own["job_id"] = &w.driver
	own["node_id"] = &w.node
	own["placement_group_id"] = &w.group
	return a.Fields(own)
}

func (w *pendingWork) seeksNode() bool { return w.node == "" && w.group == "" && len(w.Resources) > 0 }

func (b *Backlog) readTask(a *answer) error {
	var task pendingWork
	var kind string
	err := task.read(a, jsonstream.Fields{"type": &kind})
	if err == nil && kind == "NORMAL_TASK" && task.seeksNode() {
		b.add(listedDemand{Demand: Demand{Kind: KindTask, Bundles: []Bundle{task.Bundle}}, driver: task.driver})
	}
	return err
}

func (b *Backlog) readActor(a *answer) error {
	var actor pendingWork
	var name, class string
	err := actor.read(a, jsonstream.Fields{"name": &name, "class_name": &class})
	if err != nil || !actor.seeksNode() {
		return err
	}

	d := listedDemand{Demand: Demand{Kind: KindActor, Name: printable(class), Bundles: []Bundle{actor.Bundle}}}
	d.setOwner(name, actor.driver)
	b.add(d)
	return nil
}

func (b *Backlog) readGroup(a *answer) error {
	d := listedDemand{Demand: Demand{Kind: KindPlacementGroup}, isGroup: true}
	readBundle := func() error {
		bundle := Bundle{Resources: Resources{}, Selector: Labels{}, Count: 1}
		err := a.Fields(jsonstream.Fields{
			"unit_resources": a.resources(bundle.Resources),
			"label_selector": a.labels(bundle.Selector),
		})
		d.addBundle(bundle)
		return err
	}

	var name, driver string
	err := a.Fields(jsonstream.Fields{
		"name":           &name,
		"creator_job_id": &driver,
		"bundles":        func() error { return a.Items(readBundle) },
	})
	if err == nil && len(d.Bundles) > 0 {
		d.setOwner(name, driver)
		b.add(d)
	}
	return err
}

// setOwner gives no job to a replica: Ray counts it to the job that first started Serve, whoever deployed it.
func (d *listedDemand) setOwner(name, driver string) {
	if job, found := strings.CutPrefix(name, entrypointPrefix); found {
		d.Kind = KindEntrypoint
		d.Name = ""
		d.Job = printable(job)
		return
	}
	if id, found := strings.CutPrefix(name, replicaPrefix); found {
		parts := strings.Split(id, "#") // the application, the deployment and the replica
		d.Kind = KindReplica
		d.Name = printable(parts[max(len(parts)-2, 0)])
		return
	}
	d.driver = driver
}

func (b *Backlog) add(next listedDemand) {
	at := slices.IndexFunc(b.listed, func(d listedDemand) bool {
		return d.driver == next.driver && d.isGroup == next.isGroup && d.isLike(next.Demand)
	})
	if at >= 0 {
		b.listed[at].Count++
		return
	}

	size := 0
	for _, bundle := range next.Bundles {
		size += bundle.size()
	}
	if len(b.listed) < maxDemands && b.size+size <= maxDemandBytes {
		next.Count = 1
		b.listed = append(b.listed, next)
		b.size += size
	}
}

// readJobs finds the submission ids of the drivers. It drops the tasks of ended jobs, which Ray lists for a while longer.
func (b *Backlog) readJobs(a *answer) error {
	return a.Items(func() error {
		var driver, submission, status string
		err := a.Fields(jsonstream.Fields{"job_id": &driver, "submission_id": &submission, "status": &status})
		if err != nil || driver == "" {
			return err
		}

		if Ended(status) {
			b.listed = slices.DeleteFunc(b.listed, func(d listedDemand) bool { return d.driver == driver && d.Kind == KindTask })
		}
		for i := range b.listed {
			if b.listed[i].driver == driver {
				b.listed[i].Job = printable(submission)
			}
		}
		return nil
	})
}
