package config

import (
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const header = "apiVersion: config.ray.io/v1alpha1\nkind: Configuration\n"

func load(env map[string]string, args ...string) (*Config, error) {
	flags := flag.NewFlagSet("operator", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return Load(flags, args, func(name string) string { return env[name] })
}

func configFlag(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return "--config=" + path
}

func asUTF16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestSecondDocumentOfUTF16FileIsNotDropped(t *testing.T) {
	_, err := load(nil, configFlag(t, asUTF16(header+"---\n"+header+"watchNamespace: x\n")))
	assert.ErrorContains(t, err, "several YAML documents")
}

func TestAStageSetsTheGatesThatAreNotNamed(t *testing.T) {
	gates := Gates{}
	require.NoError(t, gates.Set("KubernetesWAS=false,AllAlpha=true,AllBeta=false,RayJobDeletionPolicy=true"))
	assert.True(t, gates.Enabled(GateSubmitterRestart))
	assert.False(t, gates.Enabled(GateWorkloadAPI))
	assert.False(t, gates.Enabled(GateMultiHostIndexing))
	assert.True(t, gates.Enabled(GateJobDeletionPolicy))

	gates = Gates{}
	require.NoError(t, gates.Set("AllAlpha=false"))
	assert.False(t, gates.Enabled(GateCronJob))
	assert.True(t, gates.Enabled(GateIncrementalUpgrade))
}

func TestFlagsAndGates(t *testing.T) {
	c, err := load(nil, "--watch-namespace=a, b,", "--qps=5", "--forced-cluster-upgrade",
		"--feature-gates=MTLS=false, RayCronJob=false")
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, c.Namespaces())
	assert.InDelta(t, 5, c.QPS, 0)
	assert.False(t, c.Gates.Enabled(GateMTLS))
	assert.True(t, c.Gates.Enabled(GateNetworkPolicy))
	assert.False(t, c.Gates.Enabled(GateWorkloadAPI))
}

func TestProfilesAreServedOnLoopbackOnly(t *testing.T) {
	assert.Empty(t, Default().PprofAddr)
	for _, address := range []string{"127.0.0.1:6060", "[::1]:6060"} {
		c, err := load(nil, "--pprof-addr="+address)
		require.NoError(t, err)
		assert.Equal(t, address, c.PprofAddr)
	}
	for _, address := range []string{":6060", "0.0.0.0:6060", "[::]:6060", "192.0.2.1:6060", "localhost:6060", "127.0.0.1"} {
		_, err := load(nil, "--pprof-addr="+address)
		require.ErrorContains(t, err, "write 127.0.0.1:6060", address)
	}
	_, err := load(nil, configFlag(t, header+"pprofAddr: ':6060'\n"))
	assert.ErrorContains(t, err, "not a loopback address")
}

func TestFileReplacesFlagsExceptEncoders(t *testing.T) {
	file := configFlag(t, header+"watchNamespace: x\nlogFileEncoder: console\nreconcileConcurrency: 0\ndefaultPodLabels: {a: b}\n")
	c, err := load(nil, file, "--watch-namespace=y", "--burst=1", "--log-stdout-encoder=console")
	require.NoError(t, err)
	want := Default().File
	want.WatchNamespace = "x"
	want.LogFileEncoder = "console"
	want.LogStdoutEncoder = "console"
	want.DefaultPodLabels = map[string]string{"a": "b"}
	assert.Equal(t, want, c.File)
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	text := header + "watchNamespace: x\n"
	for name, variant := range map[string]string{
		"CRLF":            strings.ReplaceAll(text, "\n", "\r\n"),
		"byte-order mark": "\ufeff" + text,
		"document marks":  "# mine\n---\n" + text + "---\n",
		"UTF-16":          asUTF16(text),
		"JSON":            `{"apiVersion": "config.ray.io/v1alpha1", "kind": "Configuration", "watchNamespace": "x"}`,
	} {
		c, err := load(nil, configFlag(t, variant))
		require.NoError(t, err, name)
		assert.Equal(t, "x", c.WatchNamespace, name)
	}
}

func TestEnvironment(t *testing.T) {
	c, err := load(map[string]string{
		"ENABLE_LOGIN_SHELL":                     "TRUE",
		"ENABLE_PROBES_INJECTION":                "0",
		"ENABLE_INIT_CONTAINER_INJECTION":        "False",
		"ENABLE_WEBHOOKS":                        "True",
		"CLUSTER_DOMAIN":                         "example.org",
		"KUBERNETES_SERVICE_HOST":                "fd00::1",
		"RAYCLUSTER_DEFAULT_REQUEUE_SECONDS_ENV": "7",
		"RAYJOB_STATUS_CHECK_TIMEOUT_SECONDS":    "-1",
	})
	require.NoError(t, err)
	want := Default().Environment
	want.LoginShell = true
	want.InjectInitContainer = false
	want.ClusterDomain = "example.org"
	want.IPv6 = true
	want.ClusterRecheck = 7 * time.Second
	assert.Equal(t, want, c.Environment)
}

func TestRefusals(t *testing.T) {
	for refusal, args := range map[string][]string{
		"not defined":                 {"--nonsense"},
		"unexpected argument":         {"--enable-metrics", "false"},
		`unknown feature gate "Nope"`: {"--feature-gates=Nope=true"},
		"RayCronJob=true or":          {"--feature-gates=RayCronJob"},
		`"fifo" is unknown`:           {"--batch-scheduler=fifo"},
		"keep batch-scheduler":        {"--batch-scheduler=volcano", "--enable-batch-scheduler"},
		"keep one":                    {"--enable-batch-scheduler", "--feature-gates=KubernetesWAS=true"},
		"json or console":             {"--log-file-encoder=xml"},
		"reading the config file":     {"--config=" + t.TempDir() + "/absent"},
		"must start with":             {configFlag(t, "qps: 1")},
		`"watchNamespaces"`:           {configFlag(t, header+"watchNamespaces: a")},
		"several YAML documents":      {configFlag(t, header+"---\n"+header)},
	} {
		_, err := load(nil, args...)
		assert.ErrorContains(t, err, refusal)
	}
}
