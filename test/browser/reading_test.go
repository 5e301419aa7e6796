//go:build browser

package browser

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

const traceback = "Traceback (most recent call last):\n  File \"app.py\", line 3, in <module>\n    load()\nKeyError: 'region'"

// selectText selects the first copy of a text within an element, as a drag of the mouse does.
func selectText(tab *Tab, selector, text string) {
	tab.Evaluate(`
		const [selector, text] = arguments;
		const walker = document.createTreeWalker(document.querySelector(selector), NodeFilter.SHOW_TEXT);
		while (walker.nextNode() && !walker.currentNode.data.includes(text));
		const node = walker.currentNode;
		const start = node.data.indexOf(text);
		getSelection().setBaseAndExtent(node, start, node, start + text.length);`, selector, text)
	require.Equal(tab.t, text, selectedText(tab))
}

func selectedText(tab *Tab) any {
	return tab.Evaluate("return getSelection().toString()")
}

func TestALiveListKeepsTheSelection(t *testing.T) {
	c := newConsole(t)
	c.put(fixture.Cluster(fixture.Named("train")))
	tab := c.open("#/rayclusters")
	tab.Lists(listedNames, "train")
	selectText(tab, "tbody", "train")

	// The new row comes first, and has the selected text too.
	c.put(fixture.Cluster(fixture.Named("pretrain")))
	tab.Lists(listedNames, "pretrain", "train")
	assert.Equal(t, "train", selectedText(tab))
	assert.Equal(t, "train", tab.Evaluate("return getSelection().anchorNode.data"))
}

func TestALivePageKeepsTheSelection(t *testing.T) {
	c := newConsole(t)
	job := fixture.Job(rayv1.HTTPMode, "python train.py")
	c.put(job)
	tab := c.open(c.page("rayjobs", "j"))
	tab.Shows("train.py", "dl")
	selectText(tab, "dl", "train.py")

	c.setStatus(job, func() { job.Status.RayClusterName = "j-x7k2p" })
	tab.Shows("j-x7k2p", "dl")
	assert.Equal(t, "train.py", selectedText(tab))
}

func TestCommandsAndTracebacksKeepTheirLines(t *testing.T) {
	const command = "python -c '\nfor step in range(3):\n    print(step)\n'"
	c := newConsole(t)
	job := fixture.Job(rayv1.HTTPMode, command)
	job.Status = rayv1.RayJobStatus{
		ObservedGeneration:  1,
		JobDeploymentStatus: rayv1.JobFailed,
		Reason:              rayv1.ReasonAppFailed,
		Message:             "runtime_env setup failed:\n" + traceback,
	}
	c.put(job)

	tab := c.open(c.page("rayjobs", "j"))
	tab.Shows("Cure:", ".finding")
	tab.Screenshot("job-with-traceback")
	tab.Shows(command, "dl")
	tab.Shows(traceback, "main")
}

func TestAmountsAreShownAsPeopleSayThem(t *testing.T) {
	c := newConsole(t)
	cluster := fixture.Cluster(isReady)
	cluster.Status.DesiredCPU = resource.MustParse("3001m")
	cluster.Status.DesiredGPU = resource.MustParse("1k")
	cluster.Status.DesiredMemory = resource.MustParse("6979321856")
	c.put(cluster)

	tab := c.open("#/rayclusters")
	tab.Shows("3.001\t1000\t6.5 GiB", "tbody")
	tab.Press("c", "tbody")
	tab.Shows("CPUs\n3.001\nGPUs\n1000\nMemory\n6.5 GiB", "dl")
}
