package validate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/config"
	"github.com/heliostat/heliostat/test/fixture"
)

type (
	cluster = rayv1.RayCluster
	texts   = map[string]string
)

const (
	head    = "spec.headGroupSpec"
	headEnv = head + ".template.spec.containers[0].env"
	group   = "spec.workerGroupSpecs[0]"
)

type checkCase struct {
	edit             fixture.Edit
	faults, warnings []string
}

func fieldsOf(findings Findings) (fields []string) {
	for _, finding := range findings {
		fields = append(fields, finding.Field)
	}
	return fields
}

func checkResults(t *testing.T, cases map[string]checkCase, base ...fixture.Edit) {
	for name, test := range cases {
		result := Cluster(fixture.Cluster(append(base, test.edit)...), config.Default())
		assert.ElementsMatch(t, test.faults, fieldsOf(result.Faults), "%s: %s", name, result.Faults)
		assert.ElementsMatch(t, test.warnings, fieldsOf(result.Warnings), "%s: %s", name, result.Warnings)
	}
}

func faults(edit fixture.Edit, fields ...string) checkCase {
	return checkCase{edit: edit, faults: fields}
}

func warnings(edit fixture.Edit, fields ...string) checkCase {
	return checkCase{edit: edit, warnings: fields}
}

func setHeadEnv(name, value string) fixture.Edit {
	return func(c *cluster) { fixture.HeadContainer(c).Env = []corev1.EnvVar{{Name: name, Value: value}} }
}

func TestCluster(t *testing.T) {
	checkResults(t, map[string]checkCase{
		"replicas are clamped": faults(fixture.Replicas(-5)),
		"upper-case group":     faults(func(c *cluster) { fixture.Workers(c).GroupName = "GPU" }),
		"name":                 faults(func(c *cluster) { c.Name = "1c" }, "metadata.name"),
		"no hosts":             faults(fixture.Hosts(0), group+".numOfHosts"),
		"head's group name":    faults(func(c *cluster) { fixture.Workers(c).GroupName = "headgroup" }, group+".groupName"),
		"duplicate groups": faults(func(c *cluster) {
			c.Spec.WorkerGroupSpecs = append(c.Spec.WorkerGroupSpecs, fixture.Group("small", 1))
		},
			group+".groupName", "spec.workerGroupSpecs[1].groupName"),
		"all faults at once": faults(func(c *cluster) {
			c.Spec.HeadGroupSpec.Template.Spec.Containers = nil
			c.Spec.HeadGroupSpec.ServiceType = "Nodeport"
			workers := fixture.Workers(c)
			workers.MinReplicas = new(int32(11))
			workers.Labels = texts{"a": "b c"}
			workers.Resources = texts{"A": "1e999999999", "B": "-1"}
			workers.RayStartParams = texts{"num-cpus": "1", "memory": "", "labels": "a=b", "--block": "true"}
		},
			head+".template.spec.containers",
			head+".serviceType",
			group+".minReplicas",
			group+".labels[a]",
			group+".resources[A]",
			group+".resources[B]",
			group+".rayStartParams[num-cpus]", group+".rayStartParams[labels]", group+".rayStartParams[--block]"),
		"container name taken": faults(func(c *cluster) {
			fixture.WorkerContainer(c).Name = "wait-gcs-ready"
		}, group+".template.spec.containers[0].name"),
		"upgrade of a job's cluster": faults(func(c *cluster) {
			fixture.Recreate(c)
			c.Labels = texts{rayv1.LabelOriginKind: rayv1.KindRayJob}
		}, "spec.upgradeStrategy.type"),
		"v2 variable, autoscaler off": faults(setHeadEnv("RAY_enable_autoscaler_v2", "1"), headEnv),
		"Redis, fault tolerance off":  faults(setHeadEnv("RAY_REDIS_ADDRESS", "x"), headEnv),
	})
}

func TestAutoscaler(t *testing.T) {
	idle := func(c *cluster) { fixture.Workers(c).IdleTimeoutSeconds = new(int32(5)) }
	always := func(c *cluster) { fixture.Workers(c).Template.Spec.RestartPolicy = corev1.RestartPolicyAlways }
	checkResults(t, map[string]checkCase{
		"implicit v2 has v2's fields": faults(idle),
		"implicit v2, own policy":     warnings(always, group+".template.spec.restartPolicy"),
		"priority on old Ray": faults(func(c *cluster) {
			fixture.Workers(c).Priority = new(int32(1))
		}, group+".priority"),
		"group suspend": faults(func(c *cluster) { fixture.Workers(c).Suspend = new(true) }, group+".suspend"),
		"lower-case cpu": warnings(func(c *cluster) {
			fixture.Workers(c).Resources = texts{"cpu": "1"}
		}, group+".resources[cpu]"),
		"no CPU figure": warnings(func(c *cluster) {
			fixture.WorkerContainer(c).Resources = corev1.ResourceRequirements{}
		}, group),
		"moved GCS": warnings(func(c *cluster) {
			c.Spec.HeadGroupSpec.RayStartParams = texts{"port": "1"}
		}, head+".rayStartParams[port]"),
	}, fixture.Autoscaler(""))
	checkResults(t, map[string]checkCase{
		"v2's field under v1": faults(idle, group+".idleTimeoutSeconds"),
	}, fixture.Autoscaler(rayv1.AutoscalerV1))
	checkResults(t, map[string]checkCase{
		"restart policy":       faults(always, group+".template.spec.restartPolicy"),
		"version and variable": faults(setHeadEnv("RAY_enable_autoscaler_v2", "0"), headEnv),
	}, fixture.Autoscaler(rayv1.AutoscalerV2))
}

func TestGateForbidsItsField(t *testing.T) {
	cfg := config.Default()
	cfg.Gates[config.GateJobDeletionPolicy] = false
	result := Cluster(fixture.Cluster(func(c *cluster) { fixture.Workers(c).Suspend = new(true) }), cfg)
	assert.Contains(t, result.Faults.String(),
		group+".suspend: is forbidden by the operator's feature gate RayJobDeletionPolicy=false")
}
