//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/test/browser"
)

// browseOwnConsole runs `kubectl ray ui`, follows its link, and goes to a page.
func (u user) browseOwnConsole(fragment string, flags ...string) *browser.Tab {
	_, printed := u.background(append([]string{"ui"}, flags...)...)
	tab := browser.Start(u.T, 3*time.Minute)
	tab.Open(printed(`Open (\S+)\n`)[1])
	tab.Shows("Clusters", "h1")
	tab.Open(fragment)
	return tab
}

// withoutAWord makes the greeter's reconfigure raise a KeyError.
func withoutAWord(service *rayv1.RayService) {
	service.Spec.ServeConfigV2 = `
applications:
- name: greeter
  import_path: greeter:app
  deployments: [{name: Greeter, num_replicas: 1, user_config: {colour: red}}]`
}

func TestConsoleFollowsAServiceAsItDeploysAndFails(t *testing.T) {
	u := user{newLab(t, nil), t.TempDir()}
	tab := u.browseOwnConsole("#/rayservices/" + u.Namespace + "/s")

	u.createService()
	tab.Shows("DEPLOYING", ".applications .badge.waiting")
	assert.Contains(t, tab.Text(".applications"), "greeter")
	assert.Equal(t, "Deploying", tab.Text(".title .badge.waiting"))
	tab.Screenshot("service-deploying")

	tab.Shows("Serving", ".title .badge.ok")
	tab.Lists(".applications .badge.ok", "RUNNING", "HEALTHY")
	tab.Screenshot("service-serving")

	u.EditService(withoutAWord)
	tab.Shows("DEPLOY_FAILED", ".applications .badge.broken")
	tab.Shows("KeyError: 'word'", ".applications")
	assert.Regexp(t, `line \d+, in reconfigure\n +self\.word = `, tab.Text(".applications"))
	tab.Shows("Cure:", ".finding")
	assert.NotEmpty(t, tab.Text(".title .badge.broken"))
	tab.Resize(1200, 1150)
	tab.Screenshot("service-failed")

	u.EditService(says("b"))
	tab.Shows("Serving", ".title .badge.ok")
	tab.Lists(".finding")
}
