package plugin

import (
	"maps"
	"strings"

	"github.com/heliostat/heliostat/internal/codestore"
)

// takeCredentials moves those in a runtime environment's requirements to variables of the pods. The applications
// share the pods, so each owner of a runtime environment has names of its own.
func (s *serveSource) takeCredentials(env map[string]any, owner string) {
	digest := codestore.Digest([]byte(owner))[:shortDigest]
	maps.Copy(s.credentials, hideCredentials(env, credentialPrefix+strings.ToUpper(digest)+"_"))
}

// warnOfCredential is for a URL in which nothing would expand a variable.
func (a *app) warnOfCredential(env map[string]any) {
	if field := fieldWithCredential(env); field != "" {
		a.say("Warning: a URL in the runtime environment's %s may hold a credential, which the RayService shows: "+
			"take the password or the query out of it, and give the pods a credential of their own", field)
	}
}
