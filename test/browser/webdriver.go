// Package browser drives headless Chromium as a user of the console would, through chromedriver.
// Its own tests, which `make test-browser` runs, need no lab.
package browser

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// elementKey holds an element's ID in WebDriver's JSON.
const elementKey = "element-6066-11e4-a52e-4f735466cecf"

var startedOnPort = regexp.MustCompile(`started successfully on port (\d+)`)

// session speaks the W3C WebDriver protocol to one Chromium.
type session struct {
	url string
	// window is the handle of the tab that commands go to.
	window string
}

// startChromedriver gives the URL of a chromedriver that stops with the test.
func startChromedriver(t *testing.T) string {
	command := exec.Command("chromedriver", "--port=0")
	output, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start(), "install Chromium and its driver, as with `apt-get install chromium-driver`")
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})

	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if match := startedOnPort.FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return "http://127.0.0.1:" + match[1]
		}
	}
	require.FailNow(t, "chromedriver ended before it named its port")
	return ""
}

// startSession starts a Chromium with an empty profile, which stops with the test.
func startSession(t *testing.T, patience time.Duration) *session {
	flags := []string{"--headless", "--no-proxy-server", "--disable-background-networking", "--window-size=1200,1000"}
	// Chromium draws parts of its own toolbar as web pages, at a cost in CPU even when it is headless.
	flags = append(flags, "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIReloadButton,InitialWebUI")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chromium does not start as root without it
	}
	capabilities := map[string]any{
		"acceptInsecureCerts": true,
		"timeouts":            map[string]any{"pageLoad": patience.Milliseconds()},
		"goog:chromeOptions":  map[string]any{"args": flags},
		"goog:loggingPrefs":   map[string]any{"browser": "SEVERE"},
	}

	s := &session{url: startChromedriver(t) + "/session"}
	var started struct{ SessionID string }
	require.NoError(t, s.post("", map[string]any{"capabilities": map[string]any{"alwaysMatch": capabilities}}, &started))
	s.url += "/" + started.SessionID
	t.Cleanup(func() { _ = s.send(http.MethodDelete, "", nil, nil) })

	require.NoError(t, s.get("/window", &s.window))
	return s
}

func (s *session) get(path string, result any) error {
	return s.send(http.MethodGet, path, nil, result)
}

func (s *session) post(path string, arguments map[string]any, result any) error {
	if arguments == nil {
		arguments = map[string]any{}
	}
	body, err := json.Marshal(arguments)
	if err != nil {
		return err
	}
	return s.send(http.MethodPost, path, body, result)
}

func (s *session) send(method, path string, body []byte, result any) error {
	request, err := http.NewRequest(method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	if response.StatusCode != http.StatusOK {
		var failure struct{ Value struct{ Message string } }
		_ = json.NewDecoder(response.Body).Decode(&failure)
		return fmt.Errorf("chromedriver answered %d: %s", response.StatusCode, failure.Value.Message)
	}
	return json.NewDecoder(response.Body).Decode(&struct{ Value any }{Value: result})
}

// switchTo brings a tab to the front.
func (s *session) switchTo(window string) error {
	if s.window == window {
		return nil
	}
	s.window = window
	return s.post("/window", map[string]any{"handle": window}, nil)
}

// find gives the path of the first element that matches. The strategy is "css selector" or "xpath".
func (s *session) find(strategy, selector string) (string, error) {
	var element map[string]string
	err := s.post("/element", map[string]any{"using": strategy, "value": selector}, &element)
	return "/element/" + element[elementKey], err
}

// evaluate runs the body of a JavaScript function, and waits for the promise that it may return.
func (s *session) evaluate(script string, result any, arguments ...any) error {
	return s.post("/execute/sync", map[string]any{"script": script, "args": append([]any{}, arguments...)}, result)
}

// scriptErrors gives what the pages have thrown or logged as errors, but for failed requests.
func (s *session) scriptErrors() ([]string, error) {
	var entries []struct{ Source, Message string }
	err := s.post("/se/log", map[string]any{"type": "browser"}, &entries)

	var messages []string
	for _, entry := range entries {
		if entry.Source != "network" {
			messages = append(messages, entry.Message)
		}
	}
	return messages, err
}
