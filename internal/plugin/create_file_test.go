package plugin

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

func TestMaxReplicasTurnsTheAutoscalerOn(t *testing.T) {
	for flags, want := range map[string][3]int32{
		"--max-replicas=4":                     {0, 1, 4},
		"--min-replicas=2 --max-replicas=4":    {2, 2, 4},
		"--worker-replicas=0 --max-replicas=4": {0, 0, 4},
		"--file=-":                             {2, 2, 4},
	} {
		cluster, _ := dryRun(t, "{min-replicas: 2, max-replicas: 4}", flags)
		workers := fixture.Workers(cluster)
		assert.Equal(t, want, [3]int32{*workers.MinReplicas, *workers.Replicas, *workers.MaxReplicas}, flags)
		assert.True(t, rayspec.Autoscaling(&cluster.Spec), flags)
	}

	cluster, _ := dryRun(t, "", "--worker-max-replicas=4")
	assert.False(t, rayspec.Autoscaling(&cluster.Spec))
}

func TestSizesThatCannotWorkAreRefused(t *testing.T) {
	for flags, want := range map[string]string{
		"--head-memory=4":                      `head-memory "4" is less than 1Mi, because it counts bytes: give it a unit`,
		"--worker-memory=512m":                 `worker-memory "512m" is less than 1Mi`,
		"--worker-ephemeral-storage=100":       "give it a unit",
		"--min-replicas=3 --max-replicas=2":    "min-replicas 3 is more than max-replicas 2",
		"--worker-replicas=3 --max-replicas=2": "worker-replicas 3 is more than max-replicas 2",
		"--max-replicas=-1":                    "is negative",
	} {
		assert.ErrorContains(t, runWith(t, kubernetes(t), "", "create cluster c "+flags).err, want)
	}
	assert.NoError(t, runWith(t, kubernetes(t), "", "create cluster c --head-memory=4294967296").err)
}

func TestAClusterFileHasKeysForTheNewFlags(t *testing.T) {
	inDirectoryWith(t, map[string]string{"conf/.env": "A=1", "conf/c.yaml": `
idle-timeout: 30m
ray-version: 2.50.0
env: {MODE: no, LEVEL: 1.10, KEY: plain}
env-file: .env
secret: [db]
volume: data:/data
head: &size {cpu: 1}
worker-groups: [{<<: *size, name: a}]
`})

	cluster, _ := dryRun(t, "", "--file=conf/c.yaml")
	assert.Equal(t, 30*time.Minute, cluster.Spec.IdlePolicy.After.Duration)
	worker := fixture.WorkerContainer(cluster)
	assert.Equal(t, "1", worker.Resources.Limits.Cpu().String())
	assert.Subset(t, worker.Env, []corev1.EnvVar{{Name: "LEVEL", Value: "1.10"}, {Name: "MODE", Value: "no"}})
	assert.Len(t, worker.EnvFrom, 2)
	assert.Len(t, worker.VolumeMounts, 1)

	cluster, _ = dryRun(t, "", "--file=conf/c.yaml --idle-timeout=0 --env=MODE=yes --secret=KEY=db/k")
	assert.Nil(t, cluster.Spec.IdlePolicy)
	worker = fixture.WorkerContainer(cluster)
	require.Len(t, worker.Env, 3)
	assert.NotNil(t, worker.Env[0].ValueFrom)
	assert.Equal(t, "yes", worker.Env[2].Value)
}

func TestAClusterFileGivesAllItsFaults(t *testing.T) {
	inDirectoryWith(t, map[string]string{"tab.yaml": "head:\n\tcpu: 1\n", "c.yaml": `
imag: a
tls: "true"
idle-timeout: 30
head: {memory: 4}
worker-groups:
  - {replicas: "2", gpus: 1}
  - {num-of-hosts: 1.5, cpu: [1]}
autoscaler: v2
`})

	_, _, problems := offline(t, "", "create", "cluster", "--dry-run", "--file=c.yaml")
	assert.Equal(t, `error: c.yaml: imag: "imag" is unknown: did you mean "image"?
error: c.yaml: tls: must be true or false, with no quotes
error: c.yaml: idle-timeout: must be a length of time with its unit: write it as in 90s, 30m or 2h
error: c.yaml: head.memory: "4" is less than 1Mi, because it counts bytes: give it a unit, as in 4Gi or 512Mi
error: c.yaml: worker-groups[0].replicas: must be a whole number, with no quotes
error: c.yaml: worker-groups[0].gpus: "gpus" is unknown: did you mean "gpu"?
error: c.yaml: worker-groups[1].num-of-hosts: must be a whole number, with no quotes
error: c.yaml: worker-groups[1].cpu: must be one value, and not a list or a mapping: put it in quotes if it is text
error: c.yaml: autoscaler: must be a mapping of keys to values
error: c.yaml: name: is missing, so the cluster has no name: add it, or give one after `+"`create cluster`\n", problems)

	_, _, problems = offline(t, "", "create", "cluster", "--dry-run", "--file=tab.yaml")
	assert.Equal(t, "error: tab.yaml: line 2 of the file is indented with a tab: use spaces\n", problems)
}
