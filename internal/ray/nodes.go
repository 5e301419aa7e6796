package ray

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"
)

// deadNodesPath asks for more than the thousand dead nodes that Ray remembers by default.
const deadNodesPath = "/api/v0/nodes?filter_keys=state&filter_predicates=%3D&filter_values=DEAD&detail=1&limit=2000"

// DeadNode is a Ray node that has left its cluster.
type DeadNode struct {
	ID string
	// Address is the pod's IP, or its DNS name.
	Address string
	// Unexpected is true of a node that fell silent, and false of one that was told to stop.
	Unexpected bool
	// Time is when Ray noticed.
	Time time.Time
}

// DeadNodes lists the nodes that have died, except those that the autoscaler took away for being idle.
// The list is empty if this Ray has no state API.
func (c Client) DeadNodes(ctx context.Context) ([]DeadNode, error) {
	var answer struct {
		Data struct {
			Result struct {
				Nodes []nodeRecord `json:"result"`
			} `json:"result"`
		} `json:"data"`
	}
	err := c.get(ctx, deadNodesPath, func(body io.Reader) error {
		return json.NewDecoder(io.LimitReader(body, maxLongAnswer)).Decode(&answer)
	})
	if statusOf(err) == http.StatusNotFound {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	var dead []DeadNode
	for _, node := range answer.Data.Result.Nodes {
		if node.State == "DEAD" && !node.wasIdle() {
			dead = append(dead, DeadNode{
				ID:         node.ID,
				Address:    node.Address,
				Unexpected: !node.wasToldToStop(),
				Time:       time.UnixMilli(node.EndTime),
			})
		}
	}
	return dead, nil
}

// nodeRecord is the state API's NodeState, which gives the reason for a death only in words.
type nodeRecord struct {
	ID      string `json:"node_id"`
	Address string `json:"node_ip"`
	State   string `json:"state"`
	Message string `json:"state_message"`
	EndTime int64  `json:"end_time_ms"`
}

func (n nodeRecord) wasIdle() bool { return strings.HasPrefix(n.Message, "Terminated due to idle") }

func (n nodeRecord) wasToldToStop() bool {
	return strings.HasPrefix(n.Message, "Expected termination") || strings.HasPrefix(n.Message, "Terminated due to preemption")
}

// SuspectsNode reports whether the message of a failed job has an error with which Ray says that it cannot reach a
// node. A driver can get one before Ray has declared the node dead.
func SuspectsNode(message string) bool {
	return strings.Contains(message, "ActorUnavailableError") || strings.Contains(message, "NodeDiedError")
}
