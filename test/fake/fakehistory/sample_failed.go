package fakehistory

import (
	"fmt"
	"strings"
	"time"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/history"
)

const (
	// FailedLogSteps is how many lines of progress FailedLog has.
	FailedLogSteps = 1200

	nodeDied = "Task failed because the node it was running on is dead or unavailable. Node IP: 127.0.1.2, node ID: " + workerNodeID
)

// FailedLog is the driver's log of an attempt of Samples.Failed.
func FailedLog(attempt int) string {
	var log strings.Builder
	log.WriteString("INFO worker.py:2013 -- Connected to Ray cluster. View the dashboard at 127.0.1.1:8265\n")
	fmt.Fprintf(&log, "Starting attempt %d with <batch size=512>\n", attempt)
	for step := 1; step <= FailedLogSteps; step++ {
		fmt.Fprintf(&log, "\x1b[36m(train_shard pid=412, ip=127.0.1.2)\x1b[0m step %d: loss %.4f\n", step, 20/float64(step+9))
	}
	log.WriteString(`Traceback (most recent call last):
  File "/home/ray/train.py", line 48, in <module>
    results = ray.get(shards)
              ^^^^^^^^^^^^^^^
ray.exceptions.NodeDiedError: ` + nodeDied + "\n")
	return log.String()
}

func (h *History) addFailedJob(namespace string, start time.Time) history.Key {
	record := closedRun(rayv1.KindRayJob, namespace, "train", "3f9a1c2e-7b41-4c55-9d0e-5a6b7c8d9e0f", start, 41*time.Minute)
	record.Owner = "alice"
	record.Entrypoint = "python train.py --epochs 10 --batch-size 512"
	record.ResourceSeconds = &rayv1.ResourceAmounts{CPU: 9600, MemoryGiB: 19200}
	record.Cuts = []history.Cut{{What: "events", Why: "The 12 oldest events were left out."}}
	h.Put(record)

	h.addKilledAttempt(&record, "train-x7k2p", start)
	h.addKilledAttempt(&record, "train-m4q9z", start.Add(21*time.Minute))
	last := record.Attempts[1]
	record.Outcome = history.Failed
	record.Cause = last.Cause
	record.Message = last.Message
	record.Diagnosis = &doctor.Report{
		Tree:     &doctor.Node{Kind: record.Kind, Name: record.Name, State: "Failed", Health: doctor.Broken},
		Findings: last.Findings,
	}

	h.putObjects(record.Key, rayJobOf(record))
	h.Put(record)
	return record.Key
}

func (h *History) addKilledAttempt(record *history.Record, cluster string, start time.Time) {
	attempt := history.Attempt{
		Number:     len(record.Attempts) + 1,
		Cluster:    cluster,
		Submission: cluster + "-job",
		Outcome:    history.Failed,
		Cause:      doctor.OutOfMemory,
		ExitCode:   new(int32(1)),
		Start:      start,
		End:        start.Add(20 * time.Minute),
	}
	head := podOf(attempt, "head", "b8n5c")
	worker := killed(podOf(attempt, "worker", "t2w6d"))
	attempt.Message = "The container ray of " + worker.Name + " was killed at its memory limit of 4Gi."
	attempt.Findings = []doctor.Finding{{
		Cause:   doctor.OutOfMemory,
		Where:   "Pod " + worker.Name,
		Problem: attempt.Message,
		Log:     worker.Deaths[0].LastLines,
		Cure:    "Raise the memory limit of the group cpu, or have its tasks use less.",
	}}
	attempt.Ray = &history.RayState{
		Session: sampleSession,
		Version: "2.54.0",
		Pulled:  attempt.End,
		Tasks:   map[string]int{"FINISHED": 240, "FAILED": 2},
	}

	record.AttemptCount++
	record.Attempts = append(record.Attempts, attempt)
	record.Clusters = append(record.Clusters, cluster)
	record.Pods = append(record.Pods, head, worker)
	record.Usage = append(record.Usage, usageOf(attempt, rayv1.ResourceAmounts{CPU: 4, MemoryGiB: 8}, 0.7)...)
	addEvent(record, normal(start, record.Kind, record.Name, "CreatedRayCluster", "Created RayCluster "+cluster))
	addEvent(record, normal(worker.Created, "Pod", worker.Name, "Scheduled", "Successfully assigned "+worker.Name+" to node-2"))
	addEvent(record, warning(worker.End, rayv1.KindRayCluster, cluster, "OOMKilled", attempt.Message))
	addEvent(record, warning(attempt.End, record.Kind, record.Name, "AppFailed", "The entrypoint exited with code 1."))

	h.addKilledLists(*record, attempt, head, worker)
	h.addKilledFiles(record.Key, attempt, head, worker)
}

func killed(pod history.Pod) history.Pod {
	pod.End = pod.End.Add(-40 * time.Second)
	pod.Reason = "OOMKilled"
	pod.Message = "The container ray exited with code 137."
	lastLines := []string{"Ray runtime started.", "This command will now block forever until terminated by a signal."}
	pod.Deaths = []history.Death{{Container: "ray", Time: pod.End, Reason: pod.Reason, ExitCode: 137, LastLines: lastLines}}
	return pod
}

func (h *History) addKilledLists(record history.Record, attempt history.Attempt, head, worker history.Pod) {
	tasks := finishedTasks("load_batch", 242, worker, 4*time.Second)
	var failed []history.Task
	for i := 240; i < len(tasks); i++ {
		tasks[i].Name = "train_shard"
		tasks[i].State = "FAILED"
		tasks[i].ErrorType = "NODE_DIED"
		tasks[i].End = worker.End

		task := tasks[i]
		task.Error = nodeDied
		failed = append(failed, task)
	}

	deadNode := nodeOf(worker)
	deadNode.State = "DEAD"
	deadNode.Message = "Unexpected termination: health check failed due to missing too many heartbeats"
	deadNode.End = worker.End
	actor := history.Actor{
		ID:    "5b1e0c7a9d3f4e2a6c8b0d1f" + sampleJobID,
		Class: "ParameterServer",
		Job:   sampleJobID,
		State: "DEAD",
		Node:  workerNodeID,
		Pod:   worker.Name,
		Error: "The actor died because its node has died.",
	}

	PutItems(h, record.Key, attempt.Number, history.Jobs, jobOf(attempt, record.Entrypoint, "FAILED"))
	PutItems(h, record.Key, attempt.Number, history.Nodes, nodeOf(head), deadNode)
	PutItems(h, record.Key, attempt.Number, history.Actors, actor)
	PutItems(h, record.Key, attempt.Number, history.Tasks, tasks...)
	PutItems(h, record.Key, attempt.Number, history.FailedTasks, failed...)
}

// addKilledFiles stores, by their numbers: the driver's log, a worker's, two of Ray's own, and two output files.
func (h *History) addKilledFiles(key history.Key, attempt history.Attempt, head, worker history.Pod) {
	add := func(role history.FileRole, pod history.Pod, name, content string) {
		h.AddFile(key, attempt.Number, history.File{Role: role, Pod: pod.Name, Name: name}, content)
	}

	h.AddFile(key, attempt.Number, driverLogOf(attempt, head), FailedLog(attempt.Number))
	add(history.WorkerLog, worker, "worker-9c2f4e-"+sampleJobID+"-412.out", ":task_name:train_shard\nloading shard 7 into memory\n")
	add(history.SystemLog, worker, "raylet.out", "(raylet) main.cc:271: Setting cluster ID\n")
	add(history.SystemLog, head, "gcs_server.out", "(gcs_server) Node is dead because the health check failed.\n")
	add(history.Output, head, "metrics.json", fmt.Sprintf("{\"attempt\": %d, \"loss\": 0.0165}\n", attempt.Number))
	add(history.Output, head, "checkpoints/epoch-3.bin", "\x00\x01\xfe\xffweights")
}
