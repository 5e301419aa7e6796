package desired

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/heliostat/heliostat/internal/rayspec"
)

// A submitter's pod takes seconds to start. So where it would add nothing to the job's request, the operator sends
// that itself, and the submitter is a follower, which only prints the log.

// envAwaitJob makes submit.py a follower.
const envAwaitJob = "HELIOSTAT_AWAIT_JOB"

// variableUse matches $NAME, ${NAME} and $(NAME), and so all that submit.py could expand.
var variableUse = regexp.MustCompile(`\$[{(]?(\w+)`)

// IsFollower reports whether a submitter, which may be nil, leaves the submission to the operator. The stored Job
// tells and not the RayJob's spec, so that after an edit or an upgrade there is still exactly one sender.
func IsFollower(submitter *batchv1.Job) bool {
	if submitter == nil {
		return false
	}
	return slices.ContainsFunc(submitter.Spec.Template.Spec.Containers, func(container corev1.Container) bool {
		return hasVariable(&container, envAwaitJob)
	})
}

// Receipt names the package that the attempt's submitter stores in Ray once it has printed the whole log.
func (j JobBuilder) Receipt() string {
	return fmt.Sprintf("heliostat-printed-%s-%d.zip", j.Job.UID, rayspec.Attempt(&j.Job.Status))
}

// addsToRequest reports whether the job may rely on its being submitted from the submitter's container.
func (j JobBuilder) addsToRequest(container *corev1.Container) bool {
	spec := &j.Job.Spec
	if spec.SubmitterPodTemplate != nil {
		return true
	}
	runtimeEnv, _ := rayspec.RuntimeEnv(spec) // validation has read it
	if slices.ContainsFunc(rayspec.CodePlaces(runtimeEnv), rayspec.CodePlace.IsLocal) {
		return true
	}

	expandable, _ := json.Marshal([]any{spec.Entrypoint, runtimeEnv, spec.Metadata})
	return expandsIn(container, string(expandable))
}

// expandsIn reports whether submit.py might change a text. It ignores quotes, and so errs towards yes.
func expandsIn(container *corev1.Container, text string) bool {
	if strings.Contains(text, `\$`) {
		return true
	}
	return slices.ContainsFunc(variableUse.FindAllStringSubmatch(text, -1), func(use []string) bool {
		return hasVariable(container, use[1])
	})
}

func hasVariable(container *corev1.Container, name string) bool {
	return slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool { return variable.Name == name })
}
