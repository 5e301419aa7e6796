package plugin

import "errors"

// sayError gives each of several joined errors a line of its own, as render does.
func (a *app) sayError(err error) {
	joined, isSeveral := err.(interface{ Unwrap() []error }) //nolint:errorlint // a wrapper's words must stay
	if !isSeveral || errors.Join(joined.Unwrap()...).Error() != err.Error() {
		a.say("error: %v", err)
		return
	}
	for _, one := range joined.Unwrap() {
		a.sayError(one)
	}
}
