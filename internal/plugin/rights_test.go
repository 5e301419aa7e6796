package plugin

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/rights"
	"github.com/heliostat/heliostat/test/fixture"
)

var errPastTheCheck = errors.New("the command got past its check of rights")

// withRules answers reviews as RBAC does for a user who has rules in the namespace "ns" only. It creates nothing.
func withRules(api client.WithWatch, rules []rbacv1.PolicyRule) client.WithWatch {
	create := func(_ context.Context, _ client.WithWatch, object client.Object, _ ...client.CreateOption) error {
		switch review := object.(type) {
		case *authorizationv1.SelfSubjectAccessReview:
			request := *review.Spec.ResourceAttributes
			review.Status.Allowed = request.Namespace == "ns" && rights.Allow(rules, request)
		case *authorizationv1.SelfSubjectRulesReview:
			for _, rule := range rules {
				review.Status.ResourceRules = append(review.Status.ResourceRules, authorizationv1.ResourceRule{
					Verbs:         rule.Verbs,
					APIGroups:     rule.APIGroups,
					Resources:     rule.Resources,
					ResourceNames: rule.ResourceNames,
				})
			}
		default:
			return errPastTheCheck
		}
		return nil
	}
	return interceptor.NewClient(api, interceptor.Funcs{Create: create})
}

func parseRules(t *testing.T, text string) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &rules))
	return rules
}

func chartRules(t *testing.T, role string) []rbacv1.PolicyRule {
	text, err := os.ReadFile("../../charts/ray-team/files/" + role + "-rules.yaml")
	require.NoError(t, err)
	return parseRules(t, string(text))
}

// refusal is what the check of rights says to a command line, or is empty if the command got past it.
func refusal(t *testing.T, rules []rbacv1.PolicyRule, line string) string {
	// A watch that got past the check would never end.
	failLists := interceptor.Funcs{List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
		return errPastTheCheck
	}}
	api := interceptor.NewClient(kubernetes(t, fixture.Cluster(withOwnToken)), failLists)
	result := runWith(t, withRules(api, rules), "", line)
	if result.err == nil || !strings.HasPrefix(result.err.Error(), "you may not") {
		return ""
	}
	return result.err.Error()
}

// Each command line, with all that it needs.
var (
	readingCommands = map[string]string{
		"get cluster --watch":   "list rayclusters.ray.io, watch rayclusters.ray.io",
		"get job":               "list rayjobs.ray.io",
		"get service":           "list rayservices.ray.io",
		"get cronjob":           "list raycronjobs.ray.io",
		"get pool":              "list rayclusterpools.heliostat.ray.io",
		"doctor pool/p":         "get rayclusterpools.heliostat.ray.io",
		"get workergroup":       "list rayclusters.ray.io",
		"get node":              "list pods",
		"get node -w --owner=a": "list pods, watch pods, list rayclusters.ray.io",
		"top":                   "list rayclusters.ray.io, list rayjobs.ray.io, list pods",
		"doctor service/s":      "get rayservices.ray.io",
		"history":               "get secrets/ray-history",
		"history j":             "get secrets/ray-history",
		"job logs -f j":         "get rayjobs.ray.io",
		"job wait j":            "get rayjobs.ray.io",
		"log c":                 "get rayclusters.ray.io, list pods, get pods/log",
		"log c --link=gke":      "get rayclusters.ray.io",
		"migrate check":         "list rayclusters.ray.io, list rayjobs.ray.io, list rayservices.ray.io",
	}
	usersCommands = map[string]string{
		"create cluster d":          "create rayclusters.ray.io",
		"create cluster d --wait":   "create rayclusters.ray.io, get rayclusters.ray.io",
		"create pool p --wait":      "create rayclusterpools.heliostat.ray.io, get rayclusterpools.heliostat.ray.io",
		"scale pool p --size=2":     "get rayclusterpools.heliostat.ray.io, patch rayclusterpools.heliostat.ray.io",
		"delete pool/p":             "get rayclusterpools.heliostat.ray.io, delete rayclusterpools.heliostat.ray.io",
		"create workergroup g -c c": "get rayclusters.ray.io, patch rayclusters.ray.io",
		"scale cluster job/j -r 1":  "get rayjobs.ray.io, get rayclusters.ray.io, patch rayclusters.ray.io",
		"suspend c cronjob/n":       "get rayclusters.ray.io, patch rayclusters.ray.io, get raycronjobs.ray.io, patch raycronjobs.ray.io",
		"resume service/s":          "get rayservices.ray.io, patch rayservices.ray.io",
		"delete job/a job/b":        "get rayjobs.ray.io, delete rayjobs.ray.io",
		"cronjob run n --no-wait":   "get raycronjobs.ray.io, create rayjobs.ray.io, list rayjobs.ray.io",
		"exec job/j":                "get rayjobs.ray.io, get rayclusters.ray.io, list pods, create pods/exec",
		"cp c:a b":                  "get rayclusters.ray.io, list pods, create pods/exec",
		"job output j":              "get rayjobs.ray.io, get secrets",
		"serve deploy s main:app --working-dir=": "get rayservices.ray.io, create rayservices.ray.io, patch rayservices.ray.io, " +
			"get secrets, create secrets, patch secrets",
		"serve rollback s":                  "get rayservices.ray.io, patch rayservices.ray.io, get secrets, patch secrets",
		"get token c":                       "get rayclusters.ray.io, get secrets",
		"session c":                         "get rayclusters.ray.io, list pods, create pods/portforward",
		"job submit true":                   "create rayjobs.ray.io, get rayjobs.ray.io",
		"job submit --schedule=@daily true": "create raycronjobs.ray.io, get raycronjobs.ray.io, update raycronjobs.ray.io",
		"job submit --pool=p true":          "create rayjobs.ray.io, get rayjobs.ray.io",
		"job stop j rayjob/k":               "get rayjobs.ray.io, patch rayjobs.ray.io",
		"job rerun j":                       "get rayjobs.ray.io, create rayjobs.ray.io",
		"job submit --entrypoint-memory=1 --auth true":      submitNeeds + ", list pods, create pods/portforward, get secrets",
		"job submit -c c --address=http://127.0.0.1:1 true": submitNeeds + ", get secrets",
	}
	// These work with no right at all.
	freeCommands = []string{"render", "ui", "version"}
)

const submitNeeds = "create rayjobs.ray.io, get rayjobs.ray.io, get rayclusters.ray.io"

func TestEveryCommandNamesAllThatIsMissing(t *testing.T) {
	for role, commands := range map[string]map[string]string{"viewer": readingCommands, "user": usersCommands} {
		for line, needs := range commands {
			want := "you may not " + needs + " in namespace ns: check --namespace, " +
				"or ask for the Role ray-team-" + role + " of charts/ray-team (see docs/teams.md)"
			assert.Equal(t, want, refusal(t, nil, line), line)
		}
	}
}

func TestTheTeamsRolesCoverEveryCommand(t *testing.T) {
	viewer := chartRules(t, "viewer")
	user := slices.Concat(viewer, chartRules(t, "user"))
	lines := slices.Clone(freeCommands)
	for line := range readingCommands {
		assert.Empty(t, refusal(t, viewer, line), line)
		lines = append(lines, line)
	}
	for line := range usersCommands {
		assert.Empty(t, refusal(t, user, line), line)
		assert.NotEmpty(t, refusal(t, viewer, line), line)
		lines = append(lines, line)
	}

	root := (&app{flags: genericclioptions.NewConfigFlags(true)}).rootCommand()
	for _, command := range leavesOf(root) {
		name := strings.TrimPrefix(command.CommandPath(), root.CommandPath()+" ")
		isTried := slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line+" ", name+" ") })
		assert.True(t, isTried, "add `%s` and its needs to this test", name)
	}
}

func leavesOf(command *cobra.Command) []*cobra.Command {
	if !command.HasSubCommands() {
		return []*cobra.Command{command}
	}
	var leaves []*cobra.Command
	for _, child := range command.Commands() {
		leaves = append(leaves, leavesOf(child)...)
	}
	return leaves
}

func TestRightsOnNamedObjectsAreEnough(t *testing.T) {
	rules := parseRules(t, `
- {apiGroups: [ray.io], resources: [rayclusters, rayjobs], verbs: [get, patch], resourceNames: [c, j]}
- {apiGroups: [""], resources: [secrets], verbs: [get], resourceNames: [mine]}
- {apiGroups: [""], resources: [pods], verbs: [list]}
- {apiGroups: [""], resources: [pods/portforward], verbs: [get]}`)

	for _, line := range []string{"suspend c", "scale cluster job/j -r 1", "get token job/j", "session c"} {
		assert.Empty(t, refusal(t, rules, line), line)
	}
	assert.Contains(t, refusal(t, rules, "suspend other"), "patch rayclusters.ray.io")
}

func TestListingEveryNamespaceNamesItsOwnCure(t *testing.T) {
	assert.Equal(t, "you may not list rayjobs.ray.io in all namespaces: choose one with --namespace, and leave out -A",
		refusal(t, chartRules(t, "viewer"), "get jobs -A"))
}

func TestACommandGoesOnWhenItsReviewsFail(t *testing.T) {
	var reviews atomic.Int32
	create := func(ctx context.Context, api client.WithWatch, object client.Object, _ ...client.CreateOption) error {
		if _, isCluster := object.(*rayv1.RayCluster); isCluster {
			return api.Create(ctx, object)
		}
		reviews.Add(1)
		return errors.New("reviews are down")
	}
	api := interceptor.NewClient(kubernetes(t), interceptor.Funcs{Create: create})

	require.NoError(t, runWith(t, api, "", "create cluster c --annotations=heliostat.ray.io/owner=bob").err)

	assert.EqualValues(t, 2, reviews.Load(), "one for the right, and one for the owner")
	assert.Empty(t, storedCluster(t, api).Annotations)
}
