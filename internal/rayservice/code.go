package rayservice

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/packed"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
)

// Serve stops a replica before it starts its successor, even one that will never start. A service can therefore ask
// for a new cluster whenever its code changes.

var curesForCode = map[string]string{
	reasons.StoredCodeMissing: "Store it again with `kubectl ray serve deploy`",
	reasons.StoredCodeDamaged: "Change any file, or have those Secrets deleted, and run `kubectl ray serve deploy` again",
}

// codeDigest is empty for a config without applications.
func codeDigest(serveConfig string) string {
	code := rayspec.ServeCode(serveConfig)
	if code == nil {
		return ""
	}
	return desired.Digest(code)
}

// hasOtherCode reports whether the spec's code must not replace a member's in place. Without an active cluster there
// are no requests to lose.
func (s *snapshot) hasOtherCode(m *member) bool {
	if s.wanted.Code == "" || s.active == nil || s.upgradesDisabled() {
		return false
	}
	code := m.blueprint.Code
	if code == "" {
		code = codeDigest(m.acceptedConfig())
	}
	return code != "" && code != s.wanted.Code
}

// listCodeOn keeps the code of a cluster's last accepted config from being deleted as unused. That config is packed,
// and is sent again to a new head even when the spec has long named other code.
func (m *member) listCodeOn(edited *rayv1.RayCluster) {
	accepted := m.fallback
	if stored := edited.Annotations[rayv1.AnnotationServeConfig]; stored != m.Annotations[rayv1.AnnotationServeConfig] {
		accepted = packed.Unpack(stored)
	}

	list := rayspec.StoredCodeList(accepted)
	if list == "" {
		delete(edited.Annotations, rayv1.AnnotationServeCode)
		return
	}
	metav1.SetMetaDataAnnotation(&edited.ObjectMeta, rayv1.AnnotationServeCode, list)
}

// whyCodeUnusable adds the cure to what the poller says of a member's stored code.
func (m *member) whyCodeUnusable() *cause.Cause {
	why := m.report.UnusableCode
	return m.because(why.Reason, "%s. %s", why.Message, curesForCode[why.Reason])
}
