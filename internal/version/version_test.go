package version

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestChoose(t *testing.T) {
	for name, test := range map[string]struct{ linked, module, want string }{
		"the linker's value wins":     {linked: "1.2.3", module: "v1.0.0", want: "1.2.3"},
		"go install of a release":     {linked: unknown, module: "v1.2.3", want: "1.2.3"},
		"go install of a pre-release": {linked: unknown, module: "v1.2.3-rc.1", want: "1.2.3-rc.1"},
		"a build without git":         {linked: unknown, module: "(devel)", want: "dev"},
		"a build without a module":    {linked: unknown, module: "", want: "dev"},
		"a build of an edited checkout": {
			linked: unknown,
			module: "v0.0.0-20270101030741-f43191a0c2de+dirty",
			want:   "0.0.0-20270101030741-f43191a0c2de+dirty",
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.want, choose(test.linked, test.module))
		})
	}
}
