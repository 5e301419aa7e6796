package fakehistory

import (
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/history"
)

// The files of Samples.Succeeded: its driver's log, which is file 1, and its output report.html.
const (
	SucceededLog    = "Reading 30 days of orders\nWrote report.html\n"
	SucceededOutput = "<h1>Orders</h1><script>document.title = 'ran'</script>\n"
)

func (h *History) addSucceededJob(namespace string, start time.Time) history.Key {
	record := closedRun(rayv1.KindRayJob, namespace, "report-29012345", "a81d44b0-19c3-4e7a-8f21-0b1c2d3e4f50", start, 6*time.Minute)
	attempt := history.Attempt{
		Number:     1,
		Cluster:    record.Name + "-h5r8v",
		Submission: record.Name + "-job",
		Outcome:    history.Succeeded,
		ExitCode:   new(int32(0)),
		Start:      start,
		End:        record.End,
		Ray:        &history.RayState{Session: sampleSession, Version: "2.54.0", Pulled: record.End, Tasks: map[string]int{"FINISHED": 30}},
	}
	head := podOf(attempt, "head", "k9f3s")
	worker := podOf(attempt, "worker", "p7j4g")

	record.Owner = "bob"
	record.Parent = &history.Parent{Kind: rayv1.KindRayCronJob, Name: "report"}
	record.Clusters = []string{attempt.Cluster}
	record.Entrypoint = "python report.py"
	record.Outcome = history.Succeeded
	record.AttemptCount = 1
	record.ResourceSeconds = &rayv1.ResourceAmounts{CPU: 1440, MemoryGiB: 2880}
	record.Attempts = []history.Attempt{attempt}
	record.Pods = []history.Pod{head, worker}
	record.Usage = usageOf(attempt, rayv1.ResourceAmounts{CPU: 4, MemoryGiB: 8}, 0.3)
	addEvent(&record, normal(start, record.Kind, record.Name, "CreatedRayCluster", "Created RayCluster "+attempt.Cluster))
	h.Put(record)

	PutItems(h, record.Key, 1, history.Jobs, jobOf(attempt, record.Entrypoint, "SUCCEEDED"))
	PutItems(h, record.Key, 1, history.Nodes, nodeOf(head), nodeOf(worker))
	PutItems(h, record.Key, 1, history.Tasks, finishedTasks("sum_day", 30, worker, 10*time.Second)...)
	h.AddFile(record.Key, 1, driverLogOf(attempt, head), SucceededLog)
	h.AddFile(record.Key, 1, history.File{Role: history.Output, Pod: head.Name, Name: "report.html"}, SucceededOutput)
	h.putObjects(record.Key, rayJobOf(record))
	h.Put(record) // again, to measure it
	return record.Key
}

func (h *History) addUnstartedCluster(namespace string, start time.Time) history.Key {
	const image = "rayproject/ray:2.54.0-typo"
	record := closedRun(rayv1.KindRayCluster, namespace, "notebook", "c07e5d91-62aa-4b08-b3c4-d5e6f7a8b9c0", start, 12*time.Minute)
	record.Owner = "alice"
	record.Clusters = []string{record.Name}
	record.Outcome = history.Failed
	record.Cause = doctor.ImagePull
	record.Message = "The image " + image + " cannot be pulled."

	attempt := history.Attempt{
		Number:  1,
		Cluster: record.Name,
		Outcome: record.Outcome,
		Cause:   record.Cause,
		Message: record.Message,
		Start:   start,
		End:     record.End,
	}
	head := podOf(attempt, "head", "z3v8m")
	head.Ready = time.Time{}
	head.Reason = "ImagePullBackOff"
	head.Message = `Back-off pulling image "` + image + `"`
	attempt.Findings = []doctor.Finding{
		{Cause: record.Cause, Where: "Pod " + head.Name, Problem: record.Message, Cure: "Check the image's name and tag."},
	}

	record.AttemptCount = 1
	record.Attempts = []history.Attempt{attempt}
	record.Pods = []history.Pod{head}
	record.Usage = []history.Sample{{Time: start, Held: rayv1.ResourceAmounts{CPU: 2, MemoryGiB: 4}}, {Time: record.End}}
	record.Diagnosis = &doctor.Report{
		Tree:     &doctor.Node{Kind: record.Kind, Name: record.Name, State: "Starting", Health: doctor.Broken},
		Findings: attempt.Findings,
	}
	failure := warning(start.Add(5*time.Second), "Pod", head.Name, "Failed", `Failed to pull image "`+image+`": not found`)
	failure.Count = 7
	addEvent(&record, failure)
	h.Put(record)

	cluster := &rayv1.RayCluster{Spec: clusterSpec(image)}
	cluster.TypeMeta, cluster.ObjectMeta = metaOf(record)
	h.putObjects(record.Key, cluster)
	return record.Key
}
