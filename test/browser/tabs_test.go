//go:build browser

package browser

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/test/fixture"
)

// A browser opens six connections at most to a server that speaks HTTP/1.1, as that of `kubectl ray ui` does.
const moreThanTheConnections = 7

func TestManyPagesOfThePluginStayLive(t *testing.T) {
	for name, openAnother := range map[string]func(*Tab) *Tab{"tabs": (*Tab).NewTab, "windows": (*Tab).NewWindow} {
		t.Run(name, func(t *testing.T) {
			c := newConsole(t)
			cluster := fixture.Cluster()
			c.put(cluster)
			link := c.serveForOneUser(c.user("alice"))

			tabs := []*Tab{c.browse(link)}
			for len(tabs) < moreThanTheConnections {
				tab := openAnother(tabs[0])
				tab.Open(link)
				tab.Lists(listedNames, "c")
				tabs = append(tabs, tab)
			}

			c.setStatus(cluster, func() { isReady(cluster) })
			for _, tab := range tabs {
				tab.Shows("Ready", "tbody")
			}
			tabs[0].Press("c", "tbody")
			tabs[0].Press("Delete", "main")
			tabs[0].Press("Delete", "dialog")
			tabs[len(tabs)-1].Shows("No clusters here", "main")
		})
	}
}

func TestAHiddenTabEndsItsWatch(t *testing.T) {
	c := newConsole(t)
	var open atomic.Int32
	c.intercept("GET "+c.path("rayclusters"), func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if request.URL.Query().Has("watch") {
			open.Add(1)
			defer open.Add(-1)
		}
		server.ServeHTTP(w, request)
	})
	awaitWatches := func(want int32) {
		c.Eventually(func(t *assert.CollectT) { assert.Equal(t, want, open.Load()) })
	}

	tab := c.open("#/rayclusters")
	awaitWatches(1)
	tab.NewTab().Open("about:blank")
	awaitWatches(0)

	c.put(fixture.Cluster())
	tab.Lists(listedNames, "c")
	awaitWatches(1)
	assert.Empty(t, tab.Texts(".error"))
}

func TestANewTabOfThePluginNeedsNoSignIn(t *testing.T) {
	c := newConsole(t)
	c.put(fixture.Cluster())
	first := c.browse(c.serveForOneUser(c.user("alice")))
	first.Press("c", "tbody")
	first.Shows("Summary", "main")

	second := first.NewTab()
	second.Open(first.Address())
	second.Shows("Summary", "main")
}

func TestWithoutItsSecretThePluginAsksForItsLink(t *testing.T) {
	c := newConsole(t)
	c.put(fixture.Cluster())
	link := c.serveForOneUser(c.user("alice"))
	server, _, _ := strings.Cut(link, "#")

	tab := c.browse(server + "#token=of-an-earlier-run")
	tab.Shows("This link is not the one that the running command printed", "main")
	tab.Open(c.page("rayclusters", "c"))
	tab.Shows("Open the link", "h1")
	assert.Empty(t, tab.Texts("input"))
	tab.Screenshot("plugin-link")

	// The waiting tab goes on once the link is opened in another.
	other := tab.NewTab()
	other.Open(link)
	other.Lists(listedNames, "c")
	tab.Shows("Summary", "main")

	other.Press("Sign out", "header")
	tab.Shows("Open the link", "h1")
}

func TestThePluginSaysWhenKubernetesRejectsItsUser(t *testing.T) {
	c := newConsole(t)
	tab := c.browse(c.serveForOneUser("expired"))
	tab.Shows("does not accept the credentials of your kubeconfig", ".error")
	assert.Empty(t, tab.Texts("input"))
}
