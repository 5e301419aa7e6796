package plugin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/heliostat/heliostat/internal/projectfile"
	"github.com/heliostat/heliostat/internal/userenv"
)

// onceOnlyFlags would have a second run clash with the first, or make a second schedule.
var onceOnlyFlags = []string{"name", "submission-id", scheduleFlag}

// saveProject does what --save asks for, once. It waits until the flags have proved good.
func (a *app) saveProject() error {
	p := &a.project
	section := p.unsaved
	if section == "" {
		return nil
	}
	p.unsaved = ""

	var saved []projectfile.Setting
	var leftOut []string
	for _, typed := range p.typed {
		name := typed.Flag.Name
		kept := p.file.Savable(typed)
		kept.Values = slices.DeleteFunc(kept.Values, func(value string) bool {
			return slices.Contains(onceOnlyFlags, name) || mayHoldSecret(name, value)
		})
		if len(kept.Values) > 0 {
			saved = append(saved, kept)
		}
		if len(kept.Values) < len(typed.Values) && !slices.Contains(oneRunFlags, name) {
			leftOut = append(leftOut, describeLeftOut(typed, kept)...)
		}
	}

	if len(saved) == 0 {
		a.say("Warning: %s was not written, since there is no flag to save", p.file.Path)
	} else {
		if err := p.file.Save(section, saved); err != nil {
			return fmt.Errorf("--save: %w", err)
		}
		a.say("Saved in %s: %s", p.file.Path, describeSettings(saved))
	}
	if len(leftOut) > 0 {
		a.say("Not saved: %s. Secrets, connection flags, paths outside the project and what is for one job never are",
			strings.Join(leftOut, ", "))
	}
	return nil
}

// mayHoldSecret errs on the side of yes, since the file is meant to be committed.
func mayHoldSecret(flag, value string) bool {
	if flag == secretFlag {
		return false // it only names one
	}
	name, _, isPair := strings.Cut(value, "=")
	isNamedAsSecret := isPair && userenv.NamesASecret(name)
	return isNamedAsSecret || strings.Contains(value, "env_vars") || hasCredential(value)
}

// hasCredential reports whether a text has a URL with a user, a password or a query, which may be a signature.
func hasCredential(text string) bool {
	return replaceCredentials(text, func(string) string { return "" }) != text
}

// describeLeftOut names each variable, and any other flag as a whole.
func describeLeftOut(typed, kept projectfile.Setting) []string {
	if typed.Flag.Name != envFlag {
		return []string{"--" + typed.Flag.Name}
	}

	var flags []string
	for _, value := range typed.Values {
		if name, _, _ := strings.Cut(value, "="); !slices.Contains(kept.Values, value) {
			flags = append(flags, "--env "+name)
		}
	}
	return flags
}
