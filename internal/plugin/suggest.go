package plugin

import (
	"path/filepath"
	"regexp"
	"strings"
)

// plainWord needs no quotes in a shell.
var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// suggest is a command for the user to paste, which finds the objects of a namespace where this command found them.
func (a *app) suggest(namespace, command string, arguments ...string) string {
	words := []string{"kubectl ray", command}
	for _, argument := range arguments {
		words = append(words, asShellWord(argument))
	}

	// The pasted command would read the nearest project file, which may name another namespace.
	skipsNearestFile := a.project.ignored || a.project.path != ""
	if *a.flags.Namespace != "" || namespace != a.namespace() || skipsNearestFile {
		words = append(words, "-n", asShellWord(namespace))
	}
	return strings.Join(append(words, a.connectionWords()...), " ")
}

// suggestDoctor is the command that diagnoses a target.
func (a *app) suggestDoctor(namespace string, about target) string {
	return a.suggest(namespace, "doctor", about.String())
}

// connectionWords repeats the flags that say which Kubernetes is meant and who asks, and none that holds a credential.
func (a *app) connectionWords() []string {
	kubeconfig := *a.flags.KubeConfig
	if kubeconfig != "" {
		kubeconfig, _ = filepath.Abs(kubeconfig) // the command may be pasted in another directory
	}

	var words []string
	repeat := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, "--"+flag+"="+asShellWord(value))
			}
		}
	}
	repeat("context", *a.flags.Context)
	repeat("kubeconfig", kubeconfig)
	repeat("cluster", *a.flags.ClusterName)
	repeat("server", *a.flags.APIServer)
	repeat("tls-server-name", *a.flags.TLSServerName)
	repeat("user", *a.flags.AuthInfoName)
	repeat("as", *a.flags.Impersonate)
	repeat("as-group", *a.flags.ImpersonateGroup...)
	return words
}

func asShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
