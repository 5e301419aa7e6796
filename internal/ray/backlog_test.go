package ray

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/test/fake"
)

// recording has, by path, what Ray 2.54 answered. Only three of the 30 alike tasks are kept in its list of tasks.
type recording map[string]json.RawMessage

func readRecording(t *testing.T, name string) recording {
	text, err := os.ReadFile("testdata/demands/" + name + ".json")
	require.NoError(t, err)
	var answers recording
	require.NoError(t, json.Unmarshal(text, &answers))
	return answers
}

func (r recording) client() Client {
	replay := func(w http.ResponseWriter, request *http.Request) {
		answer, recorded := r[request.URL.Path]
		if !recorded {
			http.NotFound(w, request)
			return
		}
		_, _ = w.Write(answer)
	}
	return Client{HTTP: fake.InMemory(http.HandlerFunc(replay)), Dashboard: Dashboard{URL: "http://127.0.0.1"}}
}

func (r recording) setList(path string, records ...string) {
	r[path] = json.RawMessage(`{"result": true, "data": {"result": {"result": [` + strings.Join(records, ",") + `]}}}`)
}

func (r recording) demands(t *testing.T) []string {
	load, err := r.client().Load(t.Context())
	require.NoError(t, err)
	backlog, err := r.client().Backlog(t.Context(), load)
	require.NoError(t, err)

	kinds := []string{"unknown", "task", "actor", "entrypoint", "replica", "group"}
	var lines []string
	for _, d := range backlog.Demands(load) {
		lines = append(lines, fmt.Sprintf("%d %s %s/%s: %s", d.Count, kinds[d.Kind], d.Job, d.Name, d.Wants()))
	}
	return lines
}

func TestDemandsOfRealRay(t *testing.T) {
	want := []string{
		"1 task a/: {CPU: 1, GPU: 1}",
		"3 task a/: {CPU: 64}",
		"3 task a/: {CPU: 1}",
		"1 task a/: {CPU: 0.25, memory: 100Gi}",
		"1 task a/: {CPU: 1, TPU: 4, my 'odd}, res: 2}",
		"1 task a/: {CPU: 1, GPU: 1, accelerator_type:A100: 0.001}",
		"1 task a/: {CPU: 0.1} with the labels {x: !y, zone: in(a,b)}",
		"1 actor a/A: {CPU: 1, GPU: 2}",
		"1 actor a/A: {CPU: 0.2} with the labels {zone: d}",
		"1 entrypoint entry/: {GPU: 4}",
		"1 group a/: 5 x {CPU: 1} (STRICT_SPREAD)",
		"1 group a/: 1 x {CPU: 1, GPU: 1} and 2 x {CPU: 1} (STRICT_PACK)",
		"1 group a/: 1 x {CPU: 0.1} with the labels {zone: e}",
		"1 group a/: 1 x {GPU: 3}",
	}
	for _, name := range []string{"no-autoscaler", "autoscaler-v1", "autoscaler-v2"} {
		assert.ElementsMatch(t, want, readRecording(t, name).demands(t), name)
	}
}

func TestReplicasBelongToNoJob(t *testing.T) {
	want := []string{"2 replica /M: {GPU: 0.5}", "1 entrypoint entry/: {GPU: 4}"}
	assert.ElementsMatch(t, want, readRecording(t, "serve").demands(t))
}

func TestTasksOfAStoppedJobAreNoDemand(t *testing.T) {
	answers := readRecording(t, "job-stopped")
	assert.Equal(t, []string{"1 entrypoint entry/: {GPU: 4}"}, answers.demands(t))

	t.Log("they do not explain a demand of their shape either")
	answers["/api/cluster_status"] = readRecording(t, "autoscaler-v2")["/api/cluster_status"]
	assert.Contains(t, answers.demands(t), "3 unknown /: {CPU: 64}")
}

func TestDemandsWithoutTheLists(t *testing.T) {
	answers := readRecording(t, "serve")
	delete(answers, "/api/v0/actors")
	assert.ElementsMatch(t, []string{"2 unknown /: {GPU: 0.5}", "1 unknown /: {GPU: 4}"}, answers.demands(t))

	delete(answers, "/api/v0/nodes")
	_, err := answers.client().Backlog(t.Context(), Load{})
	assert.ErrorContains(t, err, "404")
}

func TestLiveNodes(t *testing.T) {
	answers := readRecording(t, "no-autoscaler")
	backlog, err := answers.client().Backlog(t.Context(), Load{})
	require.NoError(t, err)
	require.Len(t, backlog.Nodes, 1)
	node := backlog.Nodes[0]
	assert.Equal(t, "10.244.0.17", node.Address)
	assert.Equal(t, 2.0, node.Resources["CPU"])
	assert.Equal(t, "headgroup", node.Labels["ray.io/node-group"])
	assert.EqualValues(t, 1798715147603, node.Started.UnixMilli())

	long := `{"state": "ALIVE", "labels": {"a": "` + strings.Repeat("x", 300) + `"}}`
	answers.setList("/api/v0/nodes", strings.Repeat(long+",", 5000)+long)
	_, err = answers.client().Backlog(t.Context(), Load{})
	assert.ErrorContains(t, err, "its nodes take more than 2048 KiB")
}

func TestLittleIsKeptOfHostileLists(t *testing.T) {
	answers := readRecording(t, "serve")
	var actors []string
	for i := range 2000 {
		class := fmt.Sprintf(`\u001b[2J%d%s`, i, strings.Repeat("x", 1000))
		actors = append(actors, `{"class_name": "`+class+`", "required_resources": {"GPU": 4}}`)
	}
	answers.setList("/api/v0/actors", actors...)

	lines := answers.demands(t)
	assert.Len(t, lines, maxDemands+1)
	assert.Contains(t, lines[0], "/?[2J0xxx")
	assert.Less(t, len(lines[0]), 400)
}

func TestParseLoad(t *testing.T) {
	const one = " {'CPU': 1.0}: 1+ pending tasks/actors"
	tests := map[string]struct {
		section string
		want    []string
	}{
		"nothing":           {section: " (no resource demands)"},
		"partly in a group": {section: " {'CPU': 1.0}: 5+ pending tasks/actors (2+ using placement groups)", want: []string{"3 {CPU: 1}"}},
		"an error follows":  {section: one + "\nTraceback:\n {'GPU': 1.0}: 1+ pending tasks/actors", want: []string{"1 {CPU: 1}"}},
		"a huge count":      {section: " {'CPU': 1.0}: 99999999999999999999+ pending tasks/actors"},
		"a huge amount":     {section: " {'CPU': 1e+999}: 1+ pending tasks/actors"},
		"a long line":       {section: " {'" + strings.Repeat("x", maxLoadLine) + "': 1.0}: 1+ pending tasks/actors"},
		"both quotes":       {section: ` {'a\'"b': 1e-04}: 1+ pending tasks/actors`, want: []string{`1 {a'"b: 0.0001}`}},
		"max_replicas_per_node": {
			section: " {'CPU': 1.0, 'node:__internal_implicit_resource_app:M': 0.5}: 1+ pending tasks/actors",
			want:    []string{"1 {CPU: 1}"},
		},
	}
	for name, test := range tests {
		load, err := parseLoad("Demands:\n" + test.section)
		require.NoError(t, err, name)
		var got []string
		for _, shape := range load.Shapes {
			got = append(got, fmt.Sprint(shape.Count, " ", shape))
		}
		assert.Equal(t, test.want, got, name)
	}

	load, err := parseLoad("Demands:\n" + strings.Repeat(one+"\n", 1000))
	require.NoError(t, err)
	assert.Len(t, load.Shapes, maxLoadLines)

	_, err = parseLoad("No cluster status. It may take a few seconds for the Ray internal services to start up.")
	assert.ErrorContains(t, err, "not reported")
}
