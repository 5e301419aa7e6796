package gitops

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ArgoHealth runs the health check of an object's kind, and gives its status and message.
func ArgoHealth(object *unstructured.Unstructured) (status, message string, err error) {
	var settings corev1.ConfigMap
	if err := readYAML("config/gitops/argocd-cm.yaml", &settings); err != nil {
		return "", "", err
	}

	// Argo CD opens no string or math library unless it is told to.
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	for _, open := range []lua.LGFunction{lua.OpenPackage, lua.OpenBase, lua.OpenTable} {
		state.Push(state.NewFunction(open))
		state.Call(0, 0)
	}

	state.SetGlobal("obj", toLua(state, object.Object))
	kind := object.GroupVersionKind()
	if err := state.DoString(settings.Data["resource.customizations.health."+kind.Group+"_"+kind.Kind]); err != nil {
		return "", "", err
	}
	result, ok := state.Get(-1).(*lua.LTable)
	if !ok {
		return "", "", fmt.Errorf("the health check of %s returns no table", object.GetKind())
	}
	return result.RawGetString("status").String(), result.RawGetString("message").String(), nil
}

func toLua(state *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case []any:
		table := state.NewTable()
		for _, item := range value {
			table.Append(toLua(state, item))
		}
		return table
	case map[string]any:
		table := state.NewTable()
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
		return table
	default:
		return lua.LNil
	}
}
