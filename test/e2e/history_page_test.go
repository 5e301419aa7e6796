//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"time"

	"github.com/heliostat/heliostat/test/browser"
)

// readsRunPage finds the latest run of a name in the console's history, and opens its link afresh. It gives the page's
// visible text, and then the whole driver log as the page downloads it, if the run has one.
// It needs withHistory(t, "apiServer.enabled").
func (m member) readsRunPage(name string) string {
	m.T.Helper()
	address := m.must("", "--namespace=heliostat", "get", "service", "kuberay-operator-apiserver",
		"-o", "jsonpath={.spec.clusterIP}")
	account := m.name[strings.LastIndex(m.name, ":")+1:]

	tab := browser.Start(m.T, time.Minute)
	tab.Open("https://" + address + ":8888")
	tab.SignIn(strings.TrimSpace(m.must("", "create", "token", account)))

	tab.Press("History", "nav")
	tab.Shows("History", "h1")
	tab.Fill("#search", name+browser.Enter)
	tab.Press(name, "tbody")
	tab.Shows("Timeline", "h2")

	tab.Reload()
	tab.Shows(name, "h1")
	tab.WholeScreenshot(fmt.Sprintf("%s-%s", strings.ReplaceAll(m.T.Name(), "/", "-"), name))
	text := tab.Text("main")

	// The page opens the driver's log, if there is one.
	if len(tab.Texts(`#log-file optgroup[label="Drivers"] option`)) == 0 {
		return text
	}
	_, log := tab.Download("#logs .download button")
	return text + "\n" + string(log)
}
