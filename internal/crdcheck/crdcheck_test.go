package crdcheck

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heliostat/heliostat/internal/manifest"
)

func TestFaults(t *testing.T) {
	const cluster = `{apiVersion: ray.io/v1, kind: RayCluster, metadata: {%s},
  spec: {headGroupSpec: {template: {spec: {containers: [{name: ray, %s}]}}}, %s}}`
	const container = "spec.headGroupSpec.template.spec.containers[0]."
	var checker Checker

	for _, test := range []struct{ metadata, container, spec, want string }{
		{metadata: "generateName: c-", container: "ports: [{containerPort: 1}, {containerPort: 1, protocol: UDP}]"},
		{
			metadata:  "name: c",
			container: "volumeMounts: [{name: a, mountPath: /data}, {name: b, mountPath: /data}]",
			want:      container + "volumeMounts[1]: has the same mountPath as an earlier entry",
		},
		{
			metadata:  "name: c",
			container: "ports: [{containerPort: 1}, {containerPort: 1, protocol: TCP}]",
			want:      container + "ports[1]: has the same containerPort and protocol as an earlier entry",
		},
		{
			metadata:  "name: c",
			container: "env: [{name: A, value: hunter2}, {name: A, value: hunter2}]",
			want:      container + "env[1]: has the same name as an earlier entry",
		},
		{metadata: "name: c", spec: "managedBy: hunter2", want: "spec.managedBy: managedBy must be ray.io/kuberay-operator"},
		{metadata: "name: c", spec: "idlePolicy: {after: 0s}", want: "spec.idlePolicy.after: after must be a positive duration"},
		{metadata: "name: 1c", want: "metadata.name: must be"},
		{metadata: "name: c, labels: {a: b c}", want: "metadata.labels: a valid label must be"},
		{metadata: "name: c, namespace: A", want: "metadata.namespace: a lowercase RFC 1123 label"},
	} {
		documents, err := manifest.Read(strings.NewReader("---\n" + fmt.Sprintf(cluster, test.metadata, test.container, test.spec)))
		require.NoError(t, err)
		require.Empty(t, documents[0].Faults)

		faults, err := checker.Faults(documents[0].Kind, documents[0].Fields)
		require.NoError(t, err)
		assert.Equal(t, test.want == "", len(faults) == 0, faults)
		assert.Contains(t, faults.String(), test.want)
		assert.NotContains(t, faults.String(), "hunter2")
	}
}

func TestEveryExamplePassesAsFieldsAndAsAnObject(t *testing.T) {
	paths, err := filepath.Glob("../../examples/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	var checker Checker

	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		documents, err := manifest.Read(strings.NewReader(string(text)))
		require.NoError(t, err)

		for _, document := range documents {
			if document.Object == nil {
				continue
			}
			for _, form := range []any{document.Fields, document.Object} {
				faults, err := checker.Faults(document.Kind, form)
				require.NoError(t, err)
				assert.Empty(t, faults, path)
			}
		}
	}
}
