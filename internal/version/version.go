// Package version says which release a binary is.
package version

import (
	"runtime/debug"
	"strings"
)

const unknown = "dev"

// Version is the release, such as 1.2.3. The Makefile sets it at link time, and otherwise it is the module's version.
// A build between releases has one like 1.2.4-0.20270101030741-f43191a0c2de+dirty, which is not valid in a label or
// an image tag.
var Version = unknown

func init() {
	if build, ok := debug.ReadBuildInfo(); ok {
		Version = choose(Version, build.Main.Version)
	}
}

// choose prefers the version given to the linker to the one that the go command recorded for the module.
func choose(linked, module string) string {
	if linked != unknown {
		return linked
	}
	if module == "" || module == "(devel)" {
		return unknown
	}
	return strings.TrimPrefix(module, "v")
}
