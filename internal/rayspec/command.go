package rayspec

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

// harmlessEcho matches an echo whose words are only printed: no substitution, pipe or redirection.
var harmlessEcho = regexp.MustCompile("\\b(?:echo|printf)\\s(?:\"[^\"$`]*\"|'[^']*'|[^;&|>\\n\"'$`])*(?:;|&&|\\n|$)")

// UserCommand is the Ray container's command followed by its arguments.
func (g Group) UserCommand() []string {
	container := g.RayContainer()
	return slices.Concat(container.Command, container.Args)
}

// StartsRayItself reports whether the user's own command contains a `ray start`.
func (g Group) StartsRayItself() bool {
	command := strings.Join(g.UserCommand(), " ")
	if !strings.Contains(command, "ray start") {
		return false
	}
	withoutEchoes := harmlessEcho.ReplaceAllString(command, "")
	return strings.Contains(withoutEchoes, "ray start")
}

// KeepsCommand reports whether the Ray container's command is left as the user wrote it.
func (g Group) KeepsCommand(cluster *rayv1.RayCluster) bool {
	return OverwritesCommand(cluster.Annotations) || OverwritesCommand(g.Template.Annotations) || g.StartsRayItself()
}

// OverwritesCommand reports whether annotations ask to keep the user's command.
func OverwritesCommand(annotations map[string]string) bool {
	return strings.EqualFold(annotations[rayv1.AnnotationOverwriteCommand], "true")
}

// IsBareJSON reports whether a rayStartParams value is a JSON object or array with no shell quotes around it.
func IsBareJSON(value string) bool {
	value = strings.TrimSpace(value)
	isObjectOrArray := strings.HasPrefix(value, "{") || strings.HasPrefix(value, "[")
	return isObjectOrArray && json.Valid([]byte(value))
}
