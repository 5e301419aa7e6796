//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// member is someone with a token of their own, who has only the rights that the chart ray-team gives them.
type member struct {
	user
	name       string
	kubeconfig string
}

// onboardTeam installs the chart in a new namespace, with the user alice and the viewer victor, and gives alice.
func onboardTeam(t *testing.T, values string) member {
	u := user{newLab(t, nil), t.TempDir()}
	file := filepath.Join(t.TempDir(), "values.yaml")
	require.NoError(t, os.WriteFile(file, []byte(values), 0o600))
	u.helm(".", "install", "team", "../../charts/ray-team", "--namespace", u.Namespace, "--values", file,
		"--set=users.serviceAccounts={alice},viewers.serviceAccounts={victor}")
	t.Cleanup(func() { u.helm(".", "uninstall", "team", "--namespace", u.Namespace) })

	alice := u.signIn("alice")
	u.Eventually(func(t *assert.CollectT) {
		const bare = "{apiVersion: ray.io/v1, kind: RayCronJob, metadata: {name: c, annotations: {heliostat.ray.io/owner: x}}}"
		out, _ := u.kubectl(bare, "--kubeconfig", alice.kubeconfig, "create", "--dry-run=server", "-f", "-")
		assert.Contains(t, out, "ValidatingAdmissionPolicy")
	})
	return alice
}

// signIn makes a service account, and a kubeconfig with its token.
func (u user) signIn(account string) member {
	u.must("", "create", "serviceaccount", account)
	token := strings.TrimSpace(u.must("", "create", "token", account))
	settings, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	require.NoError(u.T, err)
	context := settings.Contexts[settings.CurrentContext]
	context.Namespace = u.Namespace
	settings.AuthInfos = map[string]*clientcmdapi.AuthInfo{context.AuthInfo: {Token: token}}

	path := filepath.Join(u.T.TempDir(), "kubeconfig")
	require.NoError(u.T, clientcmd.WriteToFile(*settings, path))
	return member{user: u, name: "system:serviceaccount:" + u.Namespace + ":" + account, kubeconfig: path}
}

func (m member) arguments(line string) []string {
	return append([]string{"--kubeconfig=" + m.kubeconfig}, strings.Fields(line)...)
}

// runsRay runs a command of the plugin, which must end with that exit code.
func (m member) runsRay(exitCode int, line string) string {
	m.T.Helper()
	return m.ray(exitCode, m.arguments(line)...)
}

// runsKubectl runs a command of kubectl, which must succeed.
func (m member) runsKubectl(line string) string {
	m.T.Helper()
	return m.must("", m.arguments(line)...)
}

// isRefusedBy runs a command of kubectl, which must fail.
func (m member) isRefusedBy(stdin, line string) string {
	m.T.Helper()
	out, err := m.kubectl(stdin, m.arguments(line)...)
	assert.Error(m.T, err, "kubectl %s: %s", line, out)
	return out
}
