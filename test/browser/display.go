package browser

import (
	"os"
	"path/filepath"

	"github.com/stretchr/testify/require"
)

// PreferDark makes the browser ask for dark colours.
func (tab *Tab) PreferDark() {
	tab.t.Helper()
	dark := map[string]any{"name": "prefers-color-scheme", "value": "dark"}
	tab.devTools("Emulation.setEmulatedMedia", map[string]any{"features": []any{dark}}, nil)
}

// UsePhoneScreen makes the page narrower than Resize can make a window.
func (tab *Tab) UsePhoneScreen() {
	tab.t.Helper()
	screen := map[string]any{"width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": false}
	tab.devTools("Emulation.setDeviceMetricsOverride", screen, nil)
}

// WholeScreenshot is Screenshot for the whole height of the page.
func (tab *Tab) WholeScreenshot(name string) {
	tab.t.Helper()
	tab.Lacks("Loading…", "body")
	area := tab.Evaluate(`scrollTo(0, 0);
		return {x: 0, y: 0, scale: 1, width: innerWidth, height: document.documentElement.scrollHeight}`)

	var image struct{ Data []byte }
	tab.devTools("Page.captureScreenshot", map[string]any{"clip": area, "captureBeyondViewport": true}, &image)
	require.NoError(tab.t, os.MkdirAll(screenshots, 0o755))
	require.NoError(tab.t, os.WriteFile(filepath.Join(screenshots, name+".png"), image.Data, 0o644))
}

// devTools sends a command of Chromium's own protocol, for what WebDriver lacks.
func (tab *Tab) devTools(command string, parameters map[string]any, result any) {
	tab.t.Helper()
	tab.once(func() error {
		return tab.session.post("/goog/cdp/execute", map[string]any{"cmd": command, "params": parameters}, result)
	})
}
