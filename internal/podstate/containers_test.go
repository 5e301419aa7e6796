package podstate

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const behindAProxy = `containers: [{name: istio-proxy}, {name: ray, env: [{name: KUBERAY_GEN_RAY_START_CMD}]}, {name: z}]`

func TestRayContainer(t *testing.T) {
	for spec, want := range map[string]string{
		behindAProxy:                         "ray",
		`containers: [{name: a}, {name: b}]`: "a",
		`containers: []`:                     "",
	} {
		assert.Equal(t, want, RayContainer(parsePod(t, spec, "")).Name, spec)
	}
}

func TestDiagnoseBehindAProxy(t *testing.T) {
	for want, status := range map[string]string{
		"container ray ended with exit code 1": `containerStatuses: [
			{name: istio-proxy, state: {terminated: {exitCode: 0}}}, {name: ray, state: {terminated: {exitCode: 1}}}]`,
		"container z cannot start": `containerStatuses: [
			{name: ray, state: {terminated: {exitCode: 1}}}, {name: z, state: {waiting: {reason: ErrImagePull}}}]`,
		"it is waiting to reach the head": `initContainerStatuses: [
			{name: istio-proxy, state: {running: {}}}, {name: wait-gcs-ready, state: {running: {}}}]`,
	} {
		assert.Contains(t, Diagnose(parsePod(t, behindAProxy, status)).Message, want)
	}
}
