package desired

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// setupScript is the script of a Ray container whose command has the form `bash -c SCRIPT`.
type setupScript struct {
	text string
	// options is shell text that does what the options of the user's shell would.
	options string
}

const readProfile = `. /etc/profile; for file in ~/.bash_profile ~/.bash_login ~/.profile; ` +
	`do if [ -r "$file" ]; then . "$file"; break; fi; done; `

var (
	bashLikeShells = []string{"sh", "bash", "dash"}
	shortOptions   = regexp.MustCompile(`^-[aceluvx]*o?$`)
	optionName     = regexp.MustCompile(`^[a-z]+$`)
	// replacesShell matches `exec PROGRAM`, but not `exec >FILE`.
	replacesShell = regexp.MustCompile(`(?m)(?:^|[;&|{]|\b(?:then|else|do)\s)\s*exec\s+[^\s<>&0-9]`)
)

// parseSetupScript gives nil for a command that must keep a shell of its own: one that the user has quoted,
// one that would take the place of Ray's shell, and one for another shell or with options that only a new shell has.
func parseSetupScript(words []string) *setupScript {
	if !endsInShellScript(words) || !slices.Contains(bashLikeShells, path.Base(words[0])) {
		return nil
	}
	text := words[len(words)-1]
	options, understood := optionsAsText(words[1 : len(words)-1])
	if !understood || hasOwnQuotes(text) || replacesShell.MatchString(text) {
		return nil
	}
	return &setupScript{text: text, options: options}
}

func optionsAsText(options []string) (text string, understood bool) {
	var profile, settings string
	for i := 0; i < len(options); i++ {
		option := options[i]
		if option == "--" {
			continue
		}
		if option == "--login" {
			option = "-l"
		}
		if !shortOptions.MatchString(option) {
			return "", false
		}

		if strings.Contains(option, "l") {
			profile = readProfile
		}
		letters := strings.NewReplacer("c", "", "l", "").Replace(option)
		if strings.HasSuffix(option, "o") {
			i++
			if i == len(options) || !optionName.MatchString(options[i]) {
				return "", false
			}
			letters += " " + options[i]
		}
		if letters != "-" {
			settings += "set " + letters + "; "
		}
	}
	return profile + settings, true
}

// followedBy gives the arguments of a shell that runs the script and then start, which so inherits what the script
// has set up. The trap starts Ray even if the script exits. Tracing is turned off, since it would print passwords.
func (s setupScript) followedBy(start, firstArgument string) []string {
	command := `start_ray() { trap - EXIT; set +euvx; set -- "$first_argument"; PATH=$PATH:$first_path; ` + start + `; }; ` +
		`first_argument=$1 first_path=$PATH setup=$2; set --; trap start_ray EXIT; ` + s.options + `eval "$setup"; start_ray`
	return []string{command, "bash", firstArgument, s.text}
}
