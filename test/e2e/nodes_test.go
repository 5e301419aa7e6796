//go:build e2e

package e2e

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The nodes of `make e2e-nodes`. The first runs the control plane, and can only be drained.
const (
	firstNode  = "lab"
	secondNode = "lab-2"
	thirdNode  = "lab-3"
)

var allNodes = []string{firstNode, secondNode, thirdNode}

// newLabOfNodes is newLab for a test that needs three nodes. It heals them when the test ends.
func newLabOfNodes(t *testing.T) lab {
	if os.Getenv("LAB_NODES") != "3" {
		t.Skip("this test needs three nodes: use 'make e2e-nodes'")
	}
	l := newLab(t, nil)
	healAll := func() {
		for _, node := range allNodes {
			l.heal(node)
		}
	}
	healAll()
	t.Cleanup(healAll)
	l.keepOperatorOnFirstNode()
	return l
}

// keepOperatorOnFirstNode brings the operator back after an earlier test's drain.
func (l lab) keepOperatorOnFirstNode() {
	out, err := l.kubectl("", "delete", "pods", "--namespace=heliostat", "--field-selector=spec.nodeName!="+firstNode)
	require.NoError(l.T, err, out)
	out, err = l.kubectl("", "rollout", "status", "deployment", "--namespace=heliostat")
	require.NoError(l.T, err, out)
}

func (l lab) onNode(command, node string) {
	l.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*l.Patience)
	defer cancel()
	out, err := exec.CommandContext(ctx, "../../hack/lab/lab.sh", command, node).CombinedOutput()
	require.NoError(l.T, err, "%s %s: %s", command, node, out)
}

// drain returns once `kubectl drain` has ended.
func (l lab) drain(node string) { l.onNode("drain", node) }

// kill switches a node off.
func (l lab) kill(node string) { l.onNode("kill", node) }

// cutOff drops a node's traffic, while its pods run on.
func (l lab) cutOff(node string) { l.onNode("cut", node) }

// stall freezes a node's kubelet, and gives its pods their network back.
func (l lab) stall(node string) { l.onNode("stall", node) }

// heal undoes whatever was done to a node.
func (l lab) heal(node string) { l.onNode("heal", node) }

// awaitMarkedLost gives the moment at which Kubernetes marked the node as not answering.
func (l lab) awaitMarkedLost(name string) (marked time.Time) {
	l.T.Helper()
	l.Eventually(func(t *assert.CollectT) {
		node := &corev1.Node{}
		require.NoError(t, admin.Get(context.Background(), client.ObjectKey{Name: name}, node))
		at := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
		require.Equal(t, corev1.ConditionUnknown, node.Status.Conditions[at].Status)
		marked = node.Status.Conditions[at].LastTransitionTime.Time
	})
	return marked
}

// preferNode places a template's pods on a node for as long as that takes pods.
func preferNode(template *corev1.PodTemplateSpec, node string) {
	named := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}
	template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{
			{Weight: 100, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{named}}},
		},
	}}
}
