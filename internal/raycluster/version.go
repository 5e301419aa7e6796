package raycluster

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	poolv1 "github.com/heliostat/heliostat/api/v1alpha1"
	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/podstate"
	"github.com/heliostat/heliostat/internal/raypoll"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/reasons"
	"github.com/heliostat/heliostat/internal/validate"
)

// observedVersion is what the head has said of its version of Ray.
type observedVersion struct {
	reportedVersion string
	// versionOrder is nil if the head is not to be asked, or cannot be.
	versionOrder *raypoll.VersionOrder
}

// observeVersion takes the version from status while the head is the same, so that each head is asked once.
func (r *Reconciler) observeVersion(ctx context.Context, s *snapshot) observedVersion {
	head := s.head()
	if head == nil {
		return observedVersion{}
	}
	stored := s.cluster.Status.Head
	if stored.RayVersion != "" && stored.PodName == head.Name && stored.PodIP == head.Status.PodIP {
		return observedVersion{reportedVersion: stored.RayVersion}
	}
	if !podstate.Ready(head) {
		return observedVersion{}
	}

	dashboard, err := r.heads.Dashboard(ctx, s.cluster, head)
	if err != nil {
		return observedVersion{}
	}
	order := raypoll.VersionOrder{Dashboard: dashboard, Head: head.UID, WarmUp: s.awaitsFirstJob(head)}
	return observedVersion{
		reportedVersion: r.versions.Latest(client.ObjectKeyFromObject(s.cluster), order),
		versionOrder:    &order,
	}
}

// awaitsFirstJob reports whether this is the new head of a job's or a pool's cluster, which is worth warming up. An
// older one, as after a takeover or an upgrade, has its job already.
func (s *snapshot) awaitsFirstJob(head *corev1.Pod) bool {
	readySince := podstate.Condition(head, corev1.PodReady).LastTransitionTime.Time
	if s.now.Sub(readySince) > time.Minute {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(s.cluster)
	return owner != nil && (owner.Kind == rayv1.KindRayJob || owner.Kind == poolv1.KindRayClusterPool)
}

// warningsOnReportedVersion keeps the spec's own warnings while the head is from an earlier spec.
func (s *snapshot) warningsOnReportedVersion() validate.Findings {
	reported := rayspec.Version(s.reportedVersion)
	isNews := reported.Known() && reported != rayspec.EffectiveVersion(&s.cluster.Spec)
	if !isNews || s.outdated(s.head()) {
		return s.warnings
	}
	return validate.WarningsOn(reported, s.cluster, s.builder.Config)
}

// pollVersion has the head asked in the background.
func (p *pass) pollVersion() {
	key := client.ObjectKeyFromObject(p.cluster)
	if p.versionOrder == nil {
		p.versions.Forget(key)
		return
	}
	p.versions.Follow(key, *p.versionOrder)
}

// gapInToken says how the cluster's Ray can be used without the token that it was given, or is nil.
func (s *snapshot) gapInToken() *cause.Cause {
	version := cmp.Or(rayspec.Version(s.reportedVersion), rayspec.EffectiveVersion(&s.cluster.Spec))
	agentIsClosed, _ := rayspec.Restricts(&s.cluster.Spec)
	switch {
	case version.Lacks(rayspec.Tokens):
		return cause.Newf(reasons.TokenIgnored,
			"Anyone who reaches the dashboard can run code, because Ray %s ignores the token: use Ray %s or later",
			version, rayspec.AgentDemandsToken)
	case version.Lacks(rayspec.AgentDemandsToken) && !agentIsClosed:
		return cause.Newf(reasons.AgentIgnoresToken,
			"Anyone who reaches a pod can run code, because the agent of Ray %s takes jobs without the token: "+
				"use Ray %s or later, or set spec.networkPolicy", version, rayspec.AgentDemandsToken)
	}
	return nil
}
