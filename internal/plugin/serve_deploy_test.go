package plugin

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/test/fixture"
)

// serveProject is a directory that is deployed as the service "s".
type serveProject struct {
	t   *testing.T
	api client.WithWatch
}

func newServeProject(t *testing.T, objects ...client.Object) serveProject {
	t.Chdir(t.TempDir())
	p := serveProject{t: t, api: kubernetes(t, objects...)}
	p.write("main.py", "one")
	return p
}

func (p serveProject) write(name, text string) {
	require.NoError(p.t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(p.t, os.WriteFile(name, []byte(text), 0o644))
}

func (p serveProject) deploy(words string) string {
	p.t.Helper()
	result := runWith(p.t, p.api, "", "serve deploy s --no-wait "+words)
	require.NoError(p.t, result.err, result.said)
	return result.out
}

func (p serveProject) service() *rayv1.RayService {
	service := &rayv1.RayService{}
	require.NoError(p.t, p.api.Get(p.t.Context(), client.ObjectKey{Namespace: "ns", Name: "s"}, service))
	return service
}

func (p serveProject) applications() []map[string]any {
	config, err := rayspec.ServeConfig(&p.service().Spec)
	require.NoError(p.t, err)
	return mappingsIn(decodeMapping(config)["applications"])
}

func (p serveProject) hiddenVariables() map[string]string {
	sources := rayspec.Head(&p.service().Spec.RayClusterConfig).RayContainer().EnvFrom
	require.Len(p.t, sources, 1)
	variables, err := codestore.Store{Reader: p.api, Namespace: "ns"}.Env(p.t.Context(), sources[0].SecretRef.Name)
	require.NoError(p.t, err)
	return variables
}

func TestDeployChangesOnlyWhatIsAskedFor(t *testing.T) {
	handMade := fixture.Service(fixture.Failover, func(s *rayv1.RayService) {
		s.Annotations = map[string]string{rayv1.AnnotationOwner: "bob", "note": "kept"}
		s.Spec.ServeConfigV2 = `
proxy_location: HeadOnly
applications:
- {name: a, import_path: "a:app", route_prefix: /a, args: {seed: 9007199254740993, old: x}, runtime_env: {pip: [torch]}}
- {name: b, import_path: "b:app", route_prefix: /b}`
	})
	p := newServeProject(t, handMade)

	assert.Equal(t, "rayservice/s updated\n", p.deploy("a:app size=2 old- --replicas=Model=3 --annotations="+rayv1.AnnotationOwner+"=eve"))

	service := p.service()
	uri := codestore.RefsIn(service.Spec.ServeConfigV2)[0].URI()
	config, _ := rayspec.ServeConfig(&service.Spec)
	assert.Equal(t, `{"applications":[{"args":{"seed":9007199254740993,"size":"2"},`+
		`"deployments":[{"autoscaling_config":null,"name":"Model","num_replicas":3}],"import_path":"a:app","name":"a",`+
		`"route_prefix":"/a","runtime_env":{"pip":["torch"],"working_dir":"`+uri+`"}},`+
		`{"import_path":"b:app","name":"b","route_prefix":"/b"}],"proxy_location":"HeadOnly"}`, config)

	service.Spec.ServeConfigV2 = handMade.Spec.ServeConfigV2
	assert.True(t, equality.Semantic.DeepEqual(handMade.Spec, service.Spec))
	assert.Equal(t, map[string]string{rayv1.AnnotationOwner: "bob", "note": "kept", rayv1.AnnotationCodeRollout: "NewCluster"},
		service.Annotations)

	assert.ErrorContains(t, runWith(t, p.api, "", "serve deploy s c:app").err, "has the applications a, b: choose one")
	assert.ErrorContains(t, runWith(t, p.api, "", "serve deploy s c:app --app-name=c").err, "its own --route-prefix")
	p.deploy("c:app --app-name=c --route-prefix=/c")
	assert.Len(t, p.applications(), 3)
}

func TestUnchangedDeployWritesNothing(t *testing.T) {
	p := newServeProject(t, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "m"}})
	p.write(".env", "TOKEN=sesame")
	const flags = "main:app a=1 --env=A=1 --env=B=2 --env-file=.env --volume=configmap:m:/a --volume=configmap:m:/b " +
		`--replicas=Model=1-4 --rollout=in-place --tls --auth --max-replicas=3 --no-cpu-limits --head-cpu=1 --ray-version=2.52.0 ` +
		`--runtime-env-json={"pip":["a"],"env_vars":{"KEY":"hunter2"}}`
	p.deploy(flags)

	noWrites := interceptor.Funcs{
		Patch: func(_ context.Context, _ client.WithWatch, object client.Object, _ client.Patch, _ ...client.PatchOption) error {
			t.Errorf("%s was patched", object.GetName())
			return nil
		},
		Create: func(ctx context.Context, api client.WithWatch, object client.Object, _ ...client.CreateOption) error {
			assert.Empty(t, object.GetName(), "only reviews are created")
			return api.Create(ctx, object)
		},
	}
	p.api = interceptor.NewClient(p.api, noWrites)
	for _, again := range []string{flags, "main:app", "main:app --env=A=1 --volume=configmap:m:/a --env-file=.env"} {
		assert.Equal(t, "rayservice/s unchanged\n", p.deploy(again), again)
	}
}

func TestDeployOutlastsStatusWritesAndKeepsARivalsEdit(t *testing.T) {
	p := newServeProject(t, fixture.Service())
	reads := 0
	writeMeanwhile := func(ctx context.Context, api client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
		// Each try reads the team's defaults after the service.
		if _, isDefaults := object.(*corev1.ConfigMap); isDefaults {
			reads++
			service := p.service()
			service.Status.Message = strings.Repeat("x", reads)
			service.Spec.ExcludeHeadPodFromServeSvc = true
			require.NoError(t, api.Update(ctx, service))
		}
		return api.Get(ctx, key, object)
	}
	p.api = interceptor.NewClient(p.api, interceptor.Funcs{Get: writeMeanwhile})

	p.deploy("main:app")
	assert.Equal(t, 2, reads, "only the edit of the spec is a conflict")
	assert.True(t, p.service().Spec.ExcludeHeadPodFromServeSvc)
	assert.Equal(t, "main:app", p.applications()[0]["import_path"])
}

func serviceOfFlags(t *testing.T, words ...string) (*rayv1.RayService, *clusterShape, *pflag.FlagSet) {
	shape := &clusterShape{}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	shape.bind(flags)
	require.NoError(t, flags.Parse(words))
	shape.forgetUnsetFlags(flags)
	spec, err := shape.spec()
	require.NoError(t, err)

	service := &rayv1.RayService{Spec: rayv1.RayServiceSpec{RayClusterConfig: *spec}}
	service.Labels = shape.Labels
	service.Annotations = shape.Annotations
	return service, shape, flags
}

func TestEachClusterFlagUpdatesAServiceAsItWouldMakeOne(t *testing.T) {
	settings := map[string]string{
		"image": "rayproject/ray:2.52.0", "ray-version": "2.52.0", "service-account": "a", "autoscaler": "v2",
		"head-ray-start-params": "a=b", "worker-ray-start-params": "a=b", "labels": "a=b", "annotations": "a=b",
		"head-node-selectors": "a=b", "worker-node-selectors": "a=b", "worker-min-replicas": "1", "min-replicas": "1",
		"tls": "true", "auth": "true", "no-cpu-limits": "true", "worker-tpu": "0",
	}
	_, _, shapeFlags := serviceOfFlags(t)

	shapeFlags.VisitAll(func(flag *pflag.Flag) {
		value, listed := settings[flag.Name]
		switch {
		case strings.HasSuffix(flag.Name, "-memory") || strings.HasSuffix(flag.Name, "-storage"):
			value = "7Gi"
		case !listed:
			value = "3"
		}
		given := "--" + flag.Name + "=" + value

		made, shape, flags := serviceOfFlags(t, given)
		updated, _, _ := serviceOfFlags(t)
		require.NoError(t, reshape(updated, shape, made.Spec.RayClusterConfig.DeepCopy(), flags), given)
		assert.Equal(t, made, updated, given)
	})
}

func TestVariablesLastUntilTheyAreUnsetAndSecretsStayOut(t *testing.T) {
	p := newServeProject(t)
	p.write(".env", "TOKEN=sesame")
	p.deploy(`main:app --env-file=.env --env=MODE=fast --runtime-env-json={"env_vars":{"KEY":"hunter2","PATH":"${PATH}:/x"}}`)
	assert.Equal(t, map[string]string{"TOKEN": "sesame", "KEY": "hunter2"}, p.hiddenVariables())
	assert.NotContains(t, p.service().Spec.ServeConfigV2, "hunter2")
	assert.Contains(t, p.service().Spec.ServeConfigV2, "${PATH}:/x")

	p.write(".env", "TOKEN=other")
	p.deploy("main:app --env-file=.env")
	assert.Equal(t, map[string]string{"TOKEN": "other", "KEY": "hunter2"}, p.hiddenVariables())

	p.deploy("main:app --unset-env=KEY --unset-env=MODE --unset-env=PATH")
	assert.Equal(t, map[string]string{"TOKEN": "other"}, p.hiddenVariables())
	assert.Empty(t, rayspec.Head(&p.service().Spec.RayClusterConfig).RayContainer().Env)
	assert.NotContains(t, p.service().Spec.ServeConfigV2, "PATH")
}

func TestServeConfigHasEachLocalPathStored(t *testing.T) {
	p := newServeProject(t)
	for _, name := range []string{"shop/main.py", "model/main.py", "library/a.py"} {
		p.write(name, name)
	}
	const config = `
applications:
- {name: here, import_path: "main:app"}
- name: shop
  import_path: main:app
  runtime_env: {working_dir: shop, py_modules: [library, "s3://bucket/b.zip"]}
  deployments: [{name: Model, num_replicas: 1, ray_actor_options: {runtime_env: {working_dir: model}}}]
`
	p.write("serve.yaml", config)
	p.deploy("serve.yaml")

	text := p.service().Spec.ServeConfigV2
	assert.Len(t, codestore.RefsIn(text), 4)
	assert.Contains(t, text, "s3://bucket/b.zip")
	assert.NoError(t, codestore.Store{Reader: p.api, Namespace: "ns"}.Keep(t.Context(), codestore.KeysIn(text)...))

	p.write("serve.yaml", strings.Replace(config, "num_replicas: 1", "num_replicas: 2", 1))
	p.deploy("serve.yaml")
	assert.Equal(t, codestore.RefsIn(text), codestore.RefsIn(p.service().Spec.ServeConfigV2), "the config is no part of the code")
}

func TestDryRunOfADeployStoresNothingAndRenders(t *testing.T) {
	p := newServeProject(t)
	code, manifest, problems := offline(t, "", "serve", "deploy", "s", "main:app", "--dry-run")
	require.Zero(t, code, problems)
	code, names, problems := offline(t, manifest, "render", "-f", "-", "-o", "name")
	require.Zero(t, code, problems)
	assert.Contains(t, names, "service/s-serve-svc")

	p.deploy("main:app --worker-memory=7Gi")
	before := p.service()
	p.write("main.py", "two")
	assert.Contains(t, p.deploy("main:app --dry-run"), "memory: 7Gi")
	assert.Equal(t, before, p.service())
	secrets := &corev1.SecretList{}
	require.NoError(t, p.api.List(t.Context(), secrets))
	assert.Len(t, secrets.Items, 1)
}

func TestBadDeployNamesTheCureAndStoresNothing(t *testing.T) {
	p := newServeProject(t)
	p.write("empty.yaml", "kind: RayService")
	p.write("pathless.yaml", "applications: [{name: a}]")
	p.write("tab.yaml", "applications:\n\t- a")

	for words, want := range map[string]string{
		"s":                                "give the service's name and what to serve",
		"job/s main:app":                   "is not the name of a service",
		"S main:app":                       "metadata.name",
		"s main.py":                        "write src.main:app",
		"s src/main:app":                   "write src.main:app",
		"s main:app word":                  "argument 1 is not KEY=VALUE",
		"s main:app --replicas=2":          "as in --replicas Model=2",
		"s main:app --replicas=M=5-1":      "has no valid amount",
		"s main:app --replicas=M=0":        "has no valid amount",
		"s main:app --route-prefix=a":      "must start with a slash",
		"s main:app --rollout=fast":        "use new-cluster or in-place",
		"s main:app --working-dir=nowhere": "no such file",
		"s empty.yaml":                     "empty.yaml: it lists no applications",
		"s pathless.yaml":                  "applications[0] has no import_path",
		"s tab.yaml":                       "is indented with a tab",
		"s empty.yaml --replicas=M=1":      "--replicas cannot be used with a Serve config",

		"s main:app --env=A=1 --unset-env=A":                 "leave one of them out",
		`s main:app --runtime-env-json={"env_vars":{"A":1}}`: "env_vars.A is not a string",
	} {
		assert.ErrorContains(t, runWith(t, p.api, "", "serve deploy --no-wait "+words).err, want, words)
	}
	secrets := &corev1.SecretList{}
	require.NoError(t, p.api.List(t.Context(), secrets))
	assert.Empty(t, secrets.Items)
}

func TestRollbackRefusesAVersionWhoseCodeIsGone(t *testing.T) {
	gone := fixture.Service(func(s *rayv1.RayService) {
		uri := codestore.ZipRef(codestore.Digest([]byte("gone"))).URI()
		s.Spec.ServeConfigV2 = "applications: [{import_path: 'main:app', runtime_env: {working_dir: '" + uri + "'}}]"
		s.Status.Conditions = []metav1.Condition{{Type: rayv1.ConditionRolledOut, Status: metav1.ConditionTrue}}
	})
	p := newServeProject(t, gone)
	p.deploy("main:app")
	before := p.service()

	assert.ErrorContains(t, runWith(t, p.api, "", "serve rollback s").err, "is not stored in this namespace. Check out")
	assert.Equal(t, before, p.service())
}
