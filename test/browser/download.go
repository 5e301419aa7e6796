package browser

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

// Download clicks the first match of a CSS selector, and gives the name and content of the file that the browser saves.
func (tab *Tab) Download(selector string) (name string, content []byte) {
	tab.t.Helper()
	directory := tab.t.TempDir()
	tab.devTools("Browser.setDownloadBehavior", map[string]any{"behavior": "allow", "downloadPath": directory}, nil)
	tab.Click(selector)

	tab.Until(func() error {
		files, _ := os.ReadDir(directory)
		// Chromium writes to a hidden or marked file, which it renames at the end.
		if len(files) != 1 || strings.HasPrefix(files[0].Name(), ".") || strings.HasSuffix(files[0].Name(), ".crdownload") {
			return errors.New("no file has been saved")
		}
		name = files[0].Name()
		return nil
	})
	content, err := os.ReadFile(filepath.Join(directory, name))
	require.NoError(tab.t, err)
	return name, content
}
