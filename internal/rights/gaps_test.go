package rights

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/yaml"

	"github.com/heliostat/heliostat/internal/config"
)

// chartRules has one verb and one resource in each rule.
func chartRules(t *testing.T, files ...string) []rbacv1.PolicyRule {
	var single []rbacv1.PolicyRule
	for _, file := range files {
		text, err := os.ReadFile("../../charts/heliostat-operator/files/" + file + ".yaml")
		require.NoError(t, err)
		var rules []rbacv1.PolicyRule
		require.NoError(t, yaml.UnmarshalStrict(text, &rules))
		for _, rule := range rules {
			single = append(single, validation.BreakdownRule(rule)...)
		}
	}
	return single
}

func missingUnder(t *testing.T, rules []rbacv1.PolicyRule, cfg *config.Config) []string {
	ask := func(_ context.Context, request authorizationv1.ResourceAttributes) (bool, error) {
		return Allow(rules, request), nil
	}
	gaps, err := Gaps(t.Context(), ask, cfg, func(string) bool { return true })
	require.NoError(t, err)

	var missing []string
	for _, gap := range gaps {
		missing = append(missing, gap.Right())
	}
	return missing
}

func TestTheChartGrantsEveryNeed(t *testing.T) {
	rules := chartRules(t, "rules", "node-rules", "proxy-rules", "lease-rules")
	for _, scheduler := range []string{"", config.Volcano, config.SchedulerPlugins, config.WorkloadAPI} {
		cfg := config.Default()
		cfg.OwnNamespace = "own"
		cfg.UseKubernetesProxy = true
		cfg.BatchScheduler = scheduler
		assert.Empty(t, missingUnder(t, rules, cfg))
	}
}

func TestEveryRightOfTheChartIsMissed(t *testing.T) {
	rules := chartRules(t, "rules", "node-rules")
	// Update stands in for the first. Status reports the second, which only the namespace default needs.
	unlisted := []string{"patch secrets", "get endpointslices"}
	for i, rule := range rules {
		right := rule.Verbs[0] + " " + rule.Resources[0]
		ofGangs := rule.Resources[0] == "podgroups" || rule.Resources[0] == "workloads"
		if !ofGangs && !slices.Contains(unlisted, right) {
			others := slices.Delete(slices.Clone(rules), i, i+1)
			assert.Len(t, missingUnder(t, others, config.Default()), 1, right)
		}
	}
}

func TestUpdateStandsInForPatchOnlyWhereTheOperatorFallsBack(t *testing.T) {
	rules := chartRules(t, "rules")
	for i, rule := range rules {
		if rule.Verbs[0] == "patch" && slices.Contains([]string{"roles", "rayjobs/status"}, rule.Resources[0]) {
			rules[i].Verbs = []string{"update"}
		}
	}
	cfg := config.Default()
	cfg.WatchNamespace = "a,b"
	cfg.LeaderElectionNamespace = "own"
	assert.Equal(t, []string{
		"patch rayjobs.ray.io/status in namespace a",
		"patch rayjobs.ray.io/status in namespace b",
		"get nodes",
		"get, update leases.coordination.k8s.io in namespace own",
		"create leases.coordination.k8s.io in namespace own",
	}, missingUnder(t, rules, cfg))
}
