package userenv

import (
	"errors"
	"maps"
	"regexp"
)

// expandedByRay finds where Ray would replace $NAME or ${NAME} in a value of env_vars.
var expandedByRay = regexp.MustCompile(`\$([\w{])`)

// textForRay keeps a value as it is through Ray's expansion, which has no escape. Ray removes a ${NAME} that is not
// set, and does not look at the result again, so one of those after each $ hides it.
func textForRay(value string) string {
	return expandedByRay.ReplaceAllString(value, `$$$${HELIOSTAT_UNSET}${1}`)
}

// AddToRuntimeEnv puts the plain variables in a runtime environment's env_vars. It takes out those that the flags set
// in another way, since env_vars would win over a pod's.
func (e *Env) AddToRuntimeEnv(runtimeEnv map[string]any) error {
	if len(e.plain)+len(e.hidden)+len(e.keys) == 0 {
		return nil
	}
	variables, isMapping := runtimeEnv["env_vars"].(map[string]any)
	if !isMapping && runtimeEnv["env_vars"] != nil {
		return errors.New(`the runtime environment's env_vars is not a mapping: write it as in {"MODE": "fast"}`)
	}

	merged := map[string]any{}
	maps.Copy(merged, variables)
	maps.DeleteFunc(merged, func(name string, _ any) bool { return e.Sets(name) })
	for name, value := range e.plain {
		merged[name] = textForRay(value)
	}

	runtimeEnv["env_vars"] = merged
	if len(merged) == 0 {
		delete(runtimeEnv, "env_vars")
	}
	return nil
}

// Sets reports whether the flags give a variable of this name.
func (e *Env) Sets(name string) bool {
	_, isPlain := e.plain[name]
	_, isHidden := e.hidden[name]
	_, isKey := e.keys[name]
	return isPlain || isHidden || isKey
}

// HiddenForRay gives the variables that no object may hold, as values for env_vars. A job on an existing cluster has
// no other way to get them.
func (e *Env) HiddenForRay() map[string]string {
	variables := make(map[string]string, len(e.hidden))
	for name, value := range e.hidden {
		variables[name] = textForRay(value)
	}
	return variables
}
