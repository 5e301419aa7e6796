package browser

import "fmt"

// Keys, as WebDriver writes them. They can be part of any text that is typed.
const (
	Enter  = "\uE007"
	TabKey = "\uE004"
	Escape = "\uE00C"

	// selectAllAndErase is Ctrl-A, the release of Ctrl, and Backspace.
	selectAllAndErase = "\uE009a\uE000\uE003"
)

// Press presses the enabled button or link that has a text, by keyboard. `within` is a tag, such as "dialog" or "nav".
func (tab *Tab) Press(text, within string) {
	tab.t.Helper()
	path := fmt.Sprintf("//%s//*[self::button or self::a or self::summary][.=%q][not(@disabled)]", within, text)
	tab.actOn("xpath", path, "/value", map[string]any{"text": Enter})
}

// Click clicks the first element that matches a CSS selector.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	tab.actOn("css selector", selector, "/click", nil)
}

// Type sends keys to the first element that matches a CSS selector.
func (tab *Tab) Type(selector, keys string) {
	tab.t.Helper()
	tab.actOn("css selector", selector, "/value", map[string]any{"text": keys})
}

// Fill types a text in place of what a field holds.
func (tab *Tab) Fill(selector, text string) {
	tab.t.Helper()
	tab.Type(selector, selectAllAndErase+text)
}

// Choose picks the option that has a text, in the select that has an ID.
func (tab *Tab) Choose(id, text string) {
	tab.t.Helper()
	tab.actOn("xpath", fmt.Sprintf("//select[@id=%q]//option[.=%q]", id, text), "/click", nil)
}

// SignIn enters a token on the sign-in page, and waits until it is accepted.
func (tab *Tab) SignIn(token string) {
	tab.t.Helper()
	tab.Fill("#token", token+Enter)
	tab.Shows("Sign out", "#account")
}

// actOn looks the element up again at each try, because a live page may have replaced it.
func (tab *Tab) actOn(strategy, selector, command string, arguments map[string]any) {
	tab.t.Helper()
	tab.Until(func() error {
		element, err := tab.session.find(strategy, selector)
		if err != nil {
			return err
		}
		return tab.session.post(element+command, arguments, nil)
	})
}
