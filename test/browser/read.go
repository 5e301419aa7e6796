package browser

import (
	"fmt"
	"slices"
	"strings"
)

// readTexts gives the text of each visible element that matches a selector.
const readTexts = `return [...document.querySelectorAll(arguments[0])]
	.filter((node) => node.localName === "option" || node.checkVisibility())
	.map((node) => node.innerText ?? node.textContent)`

// Texts gives the text that each visible match of a CSS selector has now. It does not wait.
func (tab *Tab) Texts(selector string) []string {
	tab.t.Helper()
	var texts []string
	tab.once(func() error { return tab.session.evaluate(readTexts, &texts, selector) })
	return texts
}

// Text gives the same as one string.
func (tab *Tab) Text(selector string) string {
	tab.t.Helper()
	return strings.Join(tab.Texts(selector), "\n")
}

// Shows waits until a text is in a match of a CSS selector.
func (tab *Tab) Shows(text, selector string) {
	tab.t.Helper()
	tab.Until(func() error {
		if !strings.Contains(tab.Text(selector), text) {
			return fmt.Errorf("%s does not show %q", selector, text)
		}
		return nil
	})
}

// Lacks waits until a text is in no match of a CSS selector.
func (tab *Tab) Lacks(text, selector string) {
	tab.t.Helper()
	tab.Until(func() error {
		if strings.Contains(tab.Text(selector), text) {
			return fmt.Errorf("%s still shows %q", selector, text)
		}
		return nil
	})
}

// Lists waits until the matches of a CSS selector have just these texts, in any order. With none, nothing must match.
func (tab *Tab) Lists(selector string, want ...string) {
	tab.t.Helper()
	want = slices.Sorted(slices.Values(want))
	tab.Until(func() error {
		texts := tab.Texts(selector)
		slices.Sort(texts)
		if !slices.Equal(texts, want) {
			return fmt.Errorf("%s lists %q, and not %q", selector, texts, want)
		}
		return nil
	})
}

// Holds waits until the first field that matches a CSS selector has a value.
func (tab *Tab) Holds(selector, want string) {
	tab.t.Helper()
	tab.Until(func() error {
		value := tab.Evaluate("return document.querySelector(arguments[0])?.value", selector)
		if value != want {
			return fmt.Errorf("%s holds %#v, and not %q", selector, value, want)
		}
		return nil
	})
}
