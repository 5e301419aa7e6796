package raycluster

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/apply"
	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/quota"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// tryNewPods has the API server check a pod of each group, without creating it. It then checks that the
// replacements will fit the namespace's quotas.
func (p *pass) tryNewPods(ctx context.Context, plan *podPlan) error {
	noCertManager := p.missingAPIs[desired.CertificateKind]
	if p.wantedPosture.TLS == rayv1.TLSProviderCertManager && noCertManager != nil {
		return fmt.Errorf("spec.tlsOptions: the running pods are kept, because new ones would get no certificate: %w", noCertManager)
	}

	swap := p.swapOf(plan)
	var demands []quota.Demand
	for _, group := range rayspec.Groups(&p.cluster.Spec) {
		if group.WantedPods() == 0 {
			continue
		}
		demand, err := p.tryPodOf(ctx, group)
		if err != nil {
			return fmt.Errorf("%s.template: the running pods are kept, because new ones would be refused: %w", group.Path, err)
		}
		demand.Count = swap.newPods[group.Name]
		demands = append(demands, demand)
	}

	if err := p.checkQuotas(ctx, swap, demands); err != nil {
		return fmt.Errorf("the running pods are kept, because %w", err)
	}
	return nil
}

// tryPodOf passes over a refusal that the old pods may cause: they hold quota and a fixed name, and will release both.
func (p *pass) tryPodOf(ctx context.Context, group rayspec.Group) (quota.Demand, error) {
	next := p.builder
	next.Posture = p.wantedPosture
	built := next.Pod(group, desired.Slot{Suffix: "trial"})

	admitted := built.DeepCopy()
	err := p.createWithinLimits(ctx, admitted, client.DryRunAll)
	if apierrors.IsAlreadyExists(err) || apply.OverQuota(err) {
		return quota.Demand{Pod: built, Refusal: quota.RefusalIn(err)}, nil
	}
	return quota.Demand{Pod: admitted}, err
}

// checkQuotas goes by the refusals alone if the operator may not list quotas.
func (p *pass) checkQuotas(ctx context.Context, swap swap, demands []quota.Demand) error {
	inNamespace := client.InNamespace(p.cluster.Namespace)
	var quotas corev1.ResourceQuotaList
	if err := p.Live.List(ctx, &quotas, inNamespace); err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("the namespace's quotas cannot be read: %w", err)
	}
	anyRefused := slices.ContainsFunc(demands, func(demand quota.Demand) bool { return demand.Refusal != nil })
	if len(quotas.Items) == 0 && !anyRefused {
		return nil
	}

	old, err := p.usageOfPods(ctx, swap.oldPods)
	if err != nil {
		return fmt.Errorf("their share of the namespace's quotas cannot be read: %w", err)
	}
	return quota.Check(quotas.Items, old, demands)
}

// usageOfPods asks the API server, because the cache does not keep a pod's resources. It reads a page at a time,
// since all the pods together may not fit in memory.
func (p *pass) usageOfPods(ctx context.Context, names sets.Set[string]) (corev1.ResourceList, error) {
	const pageBytes = 4 << 20
	ofCluster := client.MatchingLabels{rayv1.LabelCluster: p.cluster.Name}
	largest := ordinaryPodSize
	for _, group := range rayspec.Groups(&p.cluster.Spec) {
		largest = max(largest, group.Template.Size())
	}
	pageSize := client.Limit(max(pageBytes/largest, 1))

	used := corev1.ResourceList{}
	next := ""
	for {
		var page corev1.PodList
		err := p.Live.List(ctx, &page, client.InNamespace(p.cluster.Namespace), ofCluster, pageSize, client.Continue(next))
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			if names.Has(page.Items[i].Name) {
				quota.AddUsage(used, &page.Items[i])
			}
		}
		next = page.Continue
		if next == "" {
			return used, nil
		}
	}
}
