package plugin

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kuberuntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/remotecommand"
	kubeexec "k8s.io/client-go/util/exec"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/fixture"
)

// localPods is the cluster "c", whose pods "head" and "worker" run their commands in directories of this machine.
type localPods struct {
	t   *testing.T
	api client.WithWatch
	// dir has a directory for each pod. The test's own working directory is another.
	dir string
}

func newLocalPods(t *testing.T, objects ...client.Object) localPods {
	if runtime.GOOS != "linux" {
		t.Skip("the scripts need GNU tar and find")
	}
	t.Chdir(t.TempDir())
	dir := t.TempDir()

	cluster := fixture.Cluster()
	for name, group := range map[string]string{rayv1.NodeTypeHead: rayv1.HeadGroupName, rayv1.NodeTypeWorker: "gpu"} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, name), 0o755))
		objects = append(objects, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace:       "ns",
				Name:            name,
				Labels:          map[string]string{rayv1.LabelCluster: "c", rayv1.LabelNodeType: name, rayv1.LabelGroup: group},
				OwnerReferences: []metav1.OwnerReference{{UID: cluster.UID, Controller: new(true)}},
			},
			Spec:   corev1.PodSpec{Containers: []corev1.Container{{Name: "ray"}, {Name: "sidecar"}}},
			Status: corev1.PodStatus{Phase: corev1.PodRunning},
		})
	}
	return localPods{t: t, api: kubernetes(t, append(objects, cluster)...), dir: dir}
}

func (p localPods) runInPod(ctx context.Context, in podContainer, words []string, streams remotecommand.StreamOptions) error {
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir = filepath.Join(p.dir, in.pod.Name)
	command.Env = append(command.Environ(), "WHERE="+in.pod.Name+"/"+in.name)
	command.Stdin = streams.Stdin
	command.Stdout = streams.Stdout
	command.Stderr = streams.Stderr

	err := command.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return kubeexec.CodeExitError{Err: err, Code: exit.ExitCode()}
	}
	return err
}

func (p localPods) run(stdin string, args ...string) outcome {
	p.t.Setenv("KUBECONFIG", filepath.Join(p.dir, "none"))
	streams, in, out, said := genericiooptions.NewTestIOStreams()
	in.WriteString(stdin)
	a := &app{
		IOStreams: streams,
		flags:     genericclioptions.NewConfigFlags(true),
		scheme:    kuberuntime.NewScheme(),
		client:    p.api,
		runInPod:  p.runInPod,
	}
	err := a.execute(p.t.Context(), append([]string{"--namespace=ns"}, args...))
	return outcome{out: out.String(), said: said.String(), err: err}
}

// plantFiles writes files below a directory. One whose contents start with "->" is a link.
func plantFiles(t *testing.T, dir string, files map[string]string) {
	for name, contents := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(contents, "->"); isLink {
			require.NoError(t, os.Symlink(target, path))
		} else {
			require.NoError(t, os.WriteFile(path, []byte(contents), 0o755))
		}
	}
}

// filesBelow is the reverse of plantFiles.
func filesBelow(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if target, err := os.Readlink(filepath.Join(dir, name)); err == nil {
			files[name] = "->" + target
			return nil
		}
		contents, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(contents)
		return err
	}))
	return files
}

func TestExecPassesOnStreamsAndTheExitCode(t *testing.T) {
	pods := newLocalPods(t)

	result := pods.run("typed", "exec", "c", "-i", "--", "sh", "-c", `cat; echo " $WHERE $1"; echo oops >&2; exit 7`, "sh", "$HOME; x")
	assert.Equal(t, outcome{out: "typed head/ray $HOME; x\n", said: "oops\n", err: exitCode(7)}, result)

	assert.Empty(t, pods.run("typed", "exec", "c", "--", "cat").out, "without --stdin")
	assert.Equal(t, "worker/ray\n", pods.run("echo $WHERE", "exec", "c", "--worker=gpu").out, "a shell is the default")
	assert.Equal(t, "worker/sidecar\n", pods.run("echo $WHERE", "exec", "c", "-w", "worker", "--container=sidecar").out)
}

func TestExecAndCopySayWhatIsWrong(t *testing.T) {
	asleep := fixture.Cluster()
	asleep.Name = "asleep"
	asleep.Spec.Suspend = new(true)
	starting := fixture.Cluster()
	starting.Name = "starting"
	pods := newLocalPods(t, asleep, starting, fixture.Job(rayv1.HTTPMode, "true"))

	for line, want := range map[string]string{
		"exec c ls":              "the command after --",
		"exec asleep":            "run `kubectl ray resume raycluster/asleep -n ns`",
		"exec starting":          "has no running head",
		"exec job/j":             "job/j has no cluster now",
		"exec c --worker=cpu":    `--worker "cpu" is no running pod`,
		"exec c --container=x":   "use one of ray, sidecar",
		"cp a b":                 "must be [TYPE/]NAME:PATH",
		"cp c:a c:b":             "must be [TYPE/]NAME:PATH",
		"cp c: b":                "has no path",
		"cp c:absent b":          "./absent does not exist in pod head",
		"cp absent c:b":          "absent: no such file",
		"cp c:/dev/null b":       "neither a file nor a directory",
		"cp . c:/dev/null/below": "cannot create directory",
	} {
		assert.ErrorContains(t, pods.run("", strings.Fields(line)...).err, want, line)
	}
	assert.Empty(t, filesBelow(t, "."))
}
