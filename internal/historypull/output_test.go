package historypull

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/internal/history"
	"github.com/heliostat/heliostat/internal/mask"
)

func TestOutputComesFromAllNodesOnceTheJobHasEnded(t *testing.T) {
	byEachRoute(t, func(t *testing.T, r *rig) {
		r.source.OutputDir = "outputs/uid"
		r.source.Secrets = []mask.Variable{{Name: "KEY", Value: "hunter2secret"}}
		model := strings.Repeat("\x00\xffhunter2secret", pieceSize/6)
		write(r.head, "outputs/uid/a b#?%.txt", "driver's")
		write(r.head, "outputs/uid/deep/down/empty", "")
		write(r.head, "outputs/uid/..\\up", "unsafe")
		write(r.head, "outputs/other/file", "another job's")
		write(r.worker, "outputs/uid/a b#?%.txt", "worker's")
		write(r.worker, "outputs/uid/deep", "clashes with a directory")
		write(r.worker, "outputs/uid/model", model)

		r.pull(Heavy)
		assert.Empty(t, r.files(history.Output))

		r.job["status"] = "FAILED"
		r.pull(Cheap)
		files := r.files(history.Output)
		assertSameText(t, model, files["worker:model"])
		delete(files, "worker:model")
		assert.Equal(t, map[string]string{"head:a b#?%.txt": "driver's", "head:deep/down/empty": ""}, files)
		assert.Contains(t, r.cut("output"), `another node had used (such as "a b#?%.txt")`)
		assert.Contains(t, r.cut("output"), "not safe")

		r.pull(Last)
		assert.Zero(t, r.timesAsked("outputs"))
	})
}

func TestOnlyAChangedOutputFileIsStoredAgain(t *testing.T) {
	byEachRoute(t, func(t *testing.T, r *rig) {
		r.source.OutputDir = "out"
		write(r.head, "out/best", "0.1")
		write(r.head, "out/same", "same")
		r.pull(Last)
		write(r.head, "out/best", "0.9")
		r.restart()
		r.pull(Last)

		assert.Equal(t, map[string]string{"head:best": "0.9", "head:same": "same"}, r.files(history.Output))
		assert.Equal(t, 3, stored[history.File](r, history.Files).Items[1].Number)
		assert.Len(t, r.onDisk("file-*"), 2)
	})
}

func TestOutputPastItsBudgetsIsLeftOutWhole(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.source.OutputDir = "out"
		r.budgets = Budgets{OutputBytes: 10, OutputFiles: 3}
		write(r.head, "out/a-large", "more than ten bytes")
		for _, name := range []string{"b", "c", "d"} {
			write(r.head, "out/"+name, name)
		}
		r.pull(Last)

		assert.Equal(t, map[string]string{"head:b": "b", "head:c": "c"}, r.files(history.Output))
		const want = `The output lacks the files past the budget of 3, ` +
			`and the files that did not fit in the budget of 10 bytes (such as "a-large").`
		assert.Equal(t, want, r.cut("output"))
	})
}
