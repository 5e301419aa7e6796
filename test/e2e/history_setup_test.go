//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	recorderName = "kuberay-operator-history"
	recorderPods = "--selector=heliostat.ray.io/recorder"

	// historyVolume is for the chart's own claim. The lab has nothing that provisions volumes.
	historyVolume = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: history}
spec:
  capacity: {storage: 20Gi}
  accessModes: [ReadWriteOnce]
  claimRef: {namespace: heliostat, name: kuberay-operator-history}
  local: {path: %q}
  nodeAffinity:
    required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [lab]}]}]}
`
	// s3Address is on the lab's first node.
	s3Address  = "10.200.0.1:9000"
	s3User     = "recorder"
	s3Password = "password-of-the-test"
)

// recording is the operator's namespace while history is on.
type recording struct {
	lab
	// directory has what is stored.
	directory string
}

func newRecording(t *testing.T) recording {
	return recording{lab: newLab(t, nil), directory: t.TempDir()}
}

// withHistory turns history on until the test ends, with a new volume. Call it first, so that it is turned off last.
// Each switch is another chart value to turn on, as apiServer.enabled.
func withHistory(t *testing.T, switches ...string) recording {
	r := newRecording(t)
	r.removeVolume()
	r.apply(fmt.Sprintf(historyVolume, r.directory))
	t.Cleanup(r.removeVolume)
	r.turnOn("history.storage=", switches)
	return r
}

// withHistoryInS3 is withHistory with a bucket of MinIO in place of the volume.
func withHistoryInS3(t *testing.T, switches ...string) recording {
	r := newRecording(t)
	r.startS3()

	credentials := "{AWS_ACCESS_KEY_ID: " + s3User + ", AWS_SECRET_ACCESS_KEY: " + s3Password + "}"
	r.must("{apiVersion: v1, kind: Secret, metadata: {name: bucket}, stringData: "+credentials+"}",
		"--namespace=heliostat", "apply", "-f", "-")
	t.Cleanup(func() { r.must("", "--namespace=heliostat", "delete", "secret", "bucket") })

	storage := "s3://history?prefix=lab/&region=us-east-1&use_path_style=true&endpoint=http://" + s3Address
	r.turnOn("history.envSecret=bucket,history.storage="+storage, switches)
	return r
}

func (r recording) turnOn(storage string, switches []string) {
	during := []string{storage}
	after := []string{"history.storage=", "history.envSecret="}
	for _, name := range append(switches, "history.enabled") {
		during = append(during, name+"=true")
		after = append(after, name+"=false")
	}
	r.setChartValues(strings.Join(during, ","), strings.Join(after, ","))

	r.T.Cleanup(func() {
		log, _ := r.kubectl("", "--namespace=heliostat", "logs", recorderPods, "--tail=40")
		r.T.Log("the recorder's log:\n" + log)
	})
}

func (r recording) removeVolume() {
	r.must("", "--namespace=heliostat", "delete", "pvc", recorderName, "--ignore-not-found")
	r.must("", "delete", "pv", "history", "--ignore-not-found")
}

func (r recording) startS3() {
	programs, err := exec.Command("../../hack/toolset.sh", "s3").Output()
	require.NoError(r.T, err)
	// MinIO takes each directory for a bucket.
	require.NoError(r.T, os.Mkdir(filepath.Join(r.directory, "history"), 0o700))

	server := exec.Command(filepath.Join(strings.TrimSpace(string(programs)), "minio"),
		"server", "--address", s3Address, "--certs-dir", r.T.TempDir(), r.directory)
	server.Env = append(os.Environ(),
		"MINIO_ROOT_USER="+s3User, "MINIO_ROOT_PASSWORD="+s3Password, "MINIO_BROWSER=off", "MINIO_UPDATE=off")
	r.startCommand("minio", server)

	direct := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	r.Eventually(func(t *assert.CollectT) {
		answer, err := direct.Get("http://" + s3Address + "/minio/health/cluster")
		require.NoError(t, err)
		defer answer.Body.Close()
		assert.Equal(t, http.StatusOK, answer.StatusCode)
	})
}

// restartRecorder gives the recorder a second to stop, and waits for the next one.
func (r recording) restartRecorder() {
	r.must("", "--namespace=heliostat", "delete", "pods", recorderPods, "--grace-period=1")
	r.must("", "--namespace=heliostat", "rollout", "status", "deployment", recorderName)
}

// scaleRecorder stops the recorder with 0, and starts it with 1.
func (r recording) scaleRecorder(replicas int) {
	r.must("", "--namespace=heliostat", "scale", "deployment", recorderName, fmt.Sprint("--replicas=", replicas))
	r.must("", "--namespace=heliostat", "rollout", "status", "deployment", recorderName)
	if replicas == 0 {
		r.must("", "--namespace=heliostat", "wait", "--for=delete", "pods", recorderPods)
	}
}
