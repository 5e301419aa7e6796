package history

import "time"

// RayState tells what has been pulled from an attempt's head.
type RayState struct {
	Session string `json:"session,omitempty"`
	Version string `json:"version,omitempty"`
	// Pulled is when the head last answered. Whatever happened later is not in the record.
	Pulled time.Time `json:"pulled"`
	// Tasks counts the stored tasks by their states.
	Tasks map[string]int `json:"tasks,omitempty"`
	Cuts  []Cut          `json:"cuts,omitempty"`
}

// ListName names one of the lists that each attempt has.
type ListName string

// The lists of an attempt. The type of each one's items is in its comment.
const (
	Jobs        ListName = "jobs"         // Job
	Nodes       ListName = "nodes"        // Node
	Actors      ListName = "actors"       // Actor
	Tasks       ListName = "tasks"        // Task, without Error
	FailedTasks ListName = "failed-tasks" // Task, the latest failure first
	Files       ListName = "files"        // File
)

// ListNames has every ListName.
var ListNames = []ListName{Jobs, Nodes, Actors, Tasks, FailedTasks, Files}

// List is a stored list, or a page of one.
type List[T any] struct {
	Items []T `json:"items"`
	// Total is how many there were, which is more than the items if the list was cut or paged.
	Total int `json:"total"`
}

// Job is a job as Ray knew it.
type Job struct {
	ID         string    `json:"id,omitempty"`
	Submission string    `json:"submission,omitempty"`
	Entrypoint string    `json:"entrypoint,omitempty"`
	Status     string    `json:"status"`
	Message    string    `json:"message,omitempty"`
	ExitCode   *int32    `json:"exitCode,omitempty"`
	Node       string    `json:"node,omitempty"`
	Start      time.Time `json:"start,omitzero"`
	End        time.Time `json:"end,omitzero"`
}

// Node is one of Ray's nodes.
type Node struct {
	ID        string             `json:"id"`
	Address   string             `json:"address"`
	Pod       string             `json:"pod,omitempty"`
	Head      bool               `json:"head,omitempty"`
	State     string             `json:"state"`
	Message   string             `json:"message,omitempty"`
	Resources map[string]float64 `json:"resources,omitempty"`
	Start     time.Time          `json:"start,omitzero"`
	End       time.Time          `json:"end,omitzero"`
}

// Actor is one of Ray's actors.
type Actor struct {
	ID       string `json:"id"`
	Class    string `json:"class"`
	Name     string `json:"name,omitempty"`
	Job      string `json:"job,omitempty"`
	State    string `json:"state"`
	Node     string `json:"node,omitempty"`
	Pod      string `json:"pod,omitempty"`
	Restarts int    `json:"restarts,omitempty"`
	// Error is why it died, unless it was told to.
	Error string `json:"error,omitempty"`
}

// Task is one try of one of Ray's tasks.
type Task struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Try counts from 0, as Ray's attempt number does.
	Try       int       `json:"try,omitempty"`
	Job       string    `json:"job,omitempty"`
	Actor     string    `json:"actor,omitempty"`
	State     string    `json:"state"`
	Node      string    `json:"node,omitempty"`
	Pod       string    `json:"pod,omitempty"`
	Start     time.Time `json:"start,omitzero"`
	End       time.Time `json:"end,omitzero"`
	ErrorType string    `json:"errorType,omitempty"`
	Error     string    `json:"error,omitempty"`
}
