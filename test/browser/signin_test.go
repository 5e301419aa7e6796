//go:build browser

package browser

import (
	"encoding/base64"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/test/fixture"
)

func TestATokenIsTakenOutOfWhatWasPastedWithIt(t *testing.T) {
	c := newConsole(t)
	token := c.user("alice")
	tab := c.browse(c.serveShared())

	for _, pasted := range []string{"Bearer " + token, `"Authorization: bearer  ` + token + `" `, "token: '" + token + "'"} {
		tab.paste("#token", pasted)
		tab.Shows("alice", "#account")
		tab.Press("Sign out", "header")
	}
}

func TestWhatIsNoTokenGetsItsOwnMessage(t *testing.T) {
	c := newConsole(t)
	token := c.user("alice")
	tab := c.browse(c.serveShared())

	for _, test := range []struct{ pasted, message string }{
		{"kubectl create token alice", "A token has no spaces"},
		{token[:20] + "…", `A token cannot contain "…"`},
		{"Bearer ", "The token itself is missing"},
		{base64.StdEncoding.EncodeToString([]byte(token)), "base64 --decode"},
		{"wrong", "Kubernetes does not accept this token"},
	} {
		tab.paste("#token", test.pasted)
		tab.Shows(test.message, ".error")
	}
	tab.Screenshot("sign-in-refused")
}

// paste enters a long text at once.
func (tab *Tab) paste(selector, text string) {
	tab.t.Helper()
	tab.Fill(selector, "")
	tab.Evaluate(`document.execCommand("insertText", false, arguments[0])`, text)
	tab.Type(selector, Enter)
}

func TestTheNextUserInheritsNothing(t *testing.T) {
	c := newConsole(t)
	c.put(fixture.Cluster())
	others := newConsole(t)

	tab := c.open("#/rayclusters")
	tab.Fill("#search", "c")
	tab.Press("c", "tbody")
	tab.Shows("Summary", "main")
	tab.Press("Sign out", "header")
	assert.NotContains(t, tab.Address(), c.Namespace)

	tab.SignIn(others.user("bob"))
	tab.Holds("#namespace", others.Namespace)
	tab.Holds("#search", "")
}

func TestAfterATokenExpiresOnlyTheSameUserGoesOn(t *testing.T) {
	c := newConsole(t)
	others := newConsole(t)
	token := c.user("alice")
	tab := c.browse(c.serveShared() + "/#/rayjobs")
	expire := func() {
		tab.Evaluate(`sessionStorage.setItem("token", "expired")`)
		tab.Reload()
		tab.Shows("It may have expired", ".error")
	}

	tab.SignIn(token)
	tab.Shows("No jobs here", "main")
	tab.Fill("#search", "train")
	expire()
	tab.SignIn(token)
	tab.Holds("#search", "train")

	expire()
	tab.SignIn(others.user("bob"))
	tab.Holds("#namespace", others.Namespace)
	tab.Holds("#search", "")
}

func TestSignInWaitsOutAServerThatIsDown(t *testing.T) {
	c := newConsole(t)
	c.intercept("GET /console/whoami", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusBadGateway)
	})
	tab := c.browse(c.serveShared())
	tab.paste("#token", c.user("alice"))
	tab.Shows("The server answered 502", ".error")

	c.interceptors.Clear()
	tab.Press("Try again", "main")
	tab.Shows("No clusters here", "main")
}
