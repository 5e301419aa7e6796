package plugin

import (
	"fmt"
	"strings"

	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/workdir"
)

// localCode is the packages that were made of local paths. Those of several runtime environments can be appended.
type localCode []localPackage

// localPackage is one path of a runtime environment, packed.
type localPackage struct {
	workdir.Package
	path string
	ref  codestore.Ref
}

// packCode packs a runtime environment's local paths, puts their URIs in their place, and inlines its files of
// requirements. It needs no Kubernetes, so an object can be built and checked before storeCode stores anything.
func (a *app) packCode(env map[string]any) (localCode, error) {
	var excludes []string
	patterns, _ := env["excludes"].([]any)
	for _, pattern := range patterns {
		excludes = append(excludes, fmt.Sprint(pattern))
	}

	var code localCode
	if path, local := localPath(env["working_dir"]); local {
		packed, err := a.packPath(path, excludes, workdir.AsWorkingDir)
		if err != nil {
			return nil, err
		}
		env["working_dir"] = packed.ref.URI()
		code = append(code, packed)
	}

	modules, _ := env["py_modules"].([]any)
	for i, module := range modules {
		path, local := localPath(module)
		if !local {
			continue
		}
		packed, err := a.packPath(path, excludes, workdir.AsModule)
		if err != nil {
			return nil, err
		}
		modules[i] = packed.ref.URI()
		code = append(code, packed)
	}
	return code, a.inlineRequirements(env)
}

func localPath(value any) (string, bool) {
	path, isString := value.(string)
	return path, isString && !strings.Contains(path, "://")
}

func (a *app) packPath(path string, excludes []string, module bool) (localPackage, error) {
	packed, err := a.packLocal(path, excludes, module)
	if err != nil {
		return localPackage{}, err
	}

	digest := codestore.Digest(packed.Data)
	ref := codestore.ZipRef(digest)
	if strings.HasSuffix(packed.Name, ".whl") {
		ref, err = codestore.WheelRef(digest, packed.Name)
	}
	return localPackage{Package: packed, path: path, ref: ref}, err
}
