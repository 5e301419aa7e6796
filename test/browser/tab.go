package browser

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// screenshots is seen from a package under test/.
	screenshots = "../../bin/screenshots"
	retryPause  = 100 * time.Millisecond
)

// Tab is one tab of a browser. Its methods wait for what they need, and fail the test if that does not come.
type Tab struct {
	// Patience is how long to wait for something to come true.
	Patience time.Duration

	t       *testing.T
	session *session
	window  string
}

// Start starts a browser for one test, and gives its first tab. An error in a page's script fails the test.
func Start(t *testing.T, patience time.Duration) *Tab {
	s := startSession(t, patience)
	t.Cleanup(func() {
		messages, err := s.scriptErrors()
		assert.NoError(t, err)
		assert.Empty(t, messages, "errors in the page's scripts")
	})
	return &Tab{Patience: patience, t: t, session: s, window: s.window}
}

// NewTab opens an empty tab in the same browser. Whichever tab is used comes to the front, and hides the others.
func (tab *Tab) NewTab() *Tab {
	tab.t.Helper()
	return tab.openAnother("tab")
}

// NewWindow opens an empty tab in a window of its own, where it stays visible.
func (tab *Tab) NewWindow() *Tab {
	tab.t.Helper()
	return tab.openAnother("window")
}

func (tab *Tab) openAnother(kind string) *Tab {
	tab.t.Helper()
	var opened struct{ Handle string }
	tab.once(func() error { return tab.session.post("/window/new", map[string]any{"type": kind}, &opened) })
	return &Tab{Patience: tab.Patience, t: tab.t, session: tab.session, window: opened.Handle}
}

// Open goes to a URL, or to a fragment of the present one, such as "#/rayjobs".
func (tab *Tab) Open(url string) {
	tab.t.Helper()
	if strings.HasPrefix(url, "#") {
		page, _, _ := strings.Cut(tab.Address(), "#")
		url = page + url
	}
	tab.once(func() error { return tab.session.post("/url", map[string]any{"url": url}, nil) })
}

// Address gives what the address bar shows.
func (tab *Tab) Address() string {
	tab.t.Helper()
	var url string
	tab.once(func() error { return tab.session.get("/url", &url) })
	return url
}

// Back presses the browser's Back button.
func (tab *Tab) Back() {
	tab.t.Helper()
	tab.once(func() error { return tab.session.post("/back", nil, nil) })
}

// Reload loads the page again.
func (tab *Tab) Reload() {
	tab.t.Helper()
	tab.once(func() error { return tab.session.post("/refresh", nil, nil) })
}

// Resize sets the size of the window.
func (tab *Tab) Resize(width, height int) {
	tab.t.Helper()
	size := map[string]any{"width": width, "height": height}
	tab.once(func() error { return tab.session.post("/window/rect", size, nil) })
}

// Evaluate runs the body of a JavaScript function, and gives what it returns, as encoding/json decodes it.
func (tab *Tab) Evaluate(script string, arguments ...any) any {
	tab.t.Helper()
	var result any
	tab.once(func() error { return tab.session.evaluate(script, &result, arguments...) })
	return result
}

// Screenshot saves the window as bin/screenshots/NAME.png, once nothing is loading.
func (tab *Tab) Screenshot(name string) {
	tab.t.Helper()
	tab.Lacks("Loading…", "body")
	tab.once(func() error { return tab.saveScreenshot(name) })
}

func (tab *Tab) saveScreenshot(name string) error {
	var image []byte
	if err := tab.session.get("/screenshot", &image); err != nil {
		return err
	}
	if err := os.MkdirAll(screenshots, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(screenshots, name+".png"), image, 0o644)
}

// once takes a step that must work at the first try.
func (tab *Tab) once(step func() error) {
	tab.t.Helper()
	require.NoError(tab.t, tab.session.switchTo(tab.window))
	if err := step(); err != nil {
		tab.fail(err)
	}
}

// Until repeats a step until it works.
func (tab *Tab) Until(step func() error) {
	tab.t.Helper()
	deadline := time.Now().Add(tab.Patience)
	tab.once(func() error {
		for {
			err := step()
			if err == nil || time.Now().After(deadline) {
				return err
			}
			time.Sleep(retryPause)
		}
	})
}

// fail ends the test with the page's text, and leaves a picture of the page.
func (tab *Tab) fail(err error) {
	tab.t.Helper()
	name := "failed-" + strings.ReplaceAll(tab.t.Name(), "/", "-")
	_ = tab.saveScreenshot(name)

	var text string
	_ = tab.session.evaluate("return document.body.innerText", &text)
	tab.t.Fatalf("%v\nThe page, which is also in bin/screenshots/%s.png, says:\n%s", err, name, text)
}
