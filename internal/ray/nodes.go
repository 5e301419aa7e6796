package ray

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

// deadNodesPath asks for more than the thousand dead nodes that Ray remembers by default.
const deadNodesPath = "/api/v0/nodes?filter_keys=state&filter_predicates=%3D&filter_values=DEAD&detail=1&limit=2000"

// maxDeadNodeBytes has room for all the nodes that are asked for, with long DNS names.
const maxDeadNodeBytes = 512 << 10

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
	var dead []DeadNode
	err := c.get(ctx, deadNodesPath, asJSON(maxLongAnswer, func(a *answer) error {
		readNode := func() error {
			node, err := readNodeRecord(a)
			if err != nil || node.State != "DEAD" || node.wasIdle() {
				return err
			}
			dead = append(dead, node.asDead())
			if a.kept > maxDeadNodeBytes {
				return jsonstream.LimitError(fmt.Sprintf("its dead nodes take more than %d KiB", maxDeadNodeBytes>>10))
			}
			return a.keep(entryOverhead + len(node.ID) + len(node.Address))
		}
		return a.Fields(stateResult(new(bool), jsonstream.Fields{"result": func() error { return a.Items(readNode) }}))
	}))
	if statusOf(err) == http.StatusNotFound {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return dead, nil
}

// nodeRecord is the state API's NodeState, which gives the reason for a death only in words.
type nodeRecord struct {
	ID      string
	Address string
	State   string
	Message string
	EndTime int64
}

func readNodeRecord(a *answer) (nodeRecord, error) {
	var node nodeRecord
	err := a.Fields(jsonstream.Fields{
		"node_id":       &node.ID,
		"node_ip":       &node.Address,
		"state":         &node.State,
		"state_message": &node.Message,
		"end_time_ms":   &node.EndTime,
	})
	return node, err
}

func (n nodeRecord) asDead() DeadNode {
	return DeadNode{ID: n.ID, Address: n.Address, Unexpected: !n.wasToldToStop(), Time: time.UnixMilli(n.EndTime)}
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
