package fake

import (
	"fmt"
	"net/http"
	"time"
)

// How Ray words a node's death.
const (
	// Vanished is a node that stopped answering: its machine is lost, or its raylet was killed.
	Vanished = "Unexpected termination: health check failed due to missing too many heartbeats"
	// Terminated is a node whose pod was deleted.
	Terminated = "Expected termination: received SIGTERM"
	// Idled is a node that the autoscaler took away.
	Idled = "Terminated due to idle (no Ray activity)"
)

type deadNode struct {
	how  string
	when time.Time
}

// LoseNode has Ray record that a worker has died now, in one of the ways above. It ends no job: see Exit.
func (j *Jobs) LoseNode(how string) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.deadNodes = append(j.deadNodes, deadNode{how: how, when: time.Now()})
}

// serveNodes answers as the state API does when it is asked for the details of the dead nodes.
func (j *Jobs) serveNodes(w http.ResponseWriter) {
	j.mutex.Lock()
	defer j.mutex.Unlock()

	nodes := []map[string]any{}
	for i, node := range j.deadNodes {
		nodes = append(nodes, map[string]any{
			"node_id":       fmt.Sprintf("%056x", i+1),
			"is_head_node":  false,
			"state":         "DEAD",
			"state_message": node.how,
			"end_time_ms":   node.when.UnixMilli(),
		})
	}
	list := map[string]any{"total": len(nodes) + 1, "result": nodes}
	writeJSON(w, map[string]any{"result": true, "msg": "", "data": map[string]any{"result": list}})
}
