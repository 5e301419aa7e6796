package plugin

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/owner"
)

const upgradeTheOperator = "ask for Heliostat and its CRDs to be upgraded"

// cannotStore says why the operator cannot submit a job, which then has to go from this machine by the tunnel.
type cannotStore struct {
	why string
	// cure is for a job that cannot go by the tunnel either.
	cure string
}

func (e *cannotStore) Error() string { return e.why + ": " + e.cure }

// checkStorable fails with cannotStore for what can be told without Kubernetes.
func (s *submission) checkStorable() error {
	if s.job.Spec.SubmissionMode == rayv1.InteractiveMode {
		return &cannotStore{why: s.file + " says InteractiveMode", cure: "change its submissionMode to HTTPMode"}
	}
	for _, flag := range []string{"address", "headers", "entrypoint-memory"} {
		if given := s.flags.Lookup(flag); given.Value.String() != given.DefValue {
			return &cannotStore{why: "--" + flag + " is given", cure: "leave that flag out"}
		}
	}

	if err := s.payload.code.checkSize(); err != nil {
		why := fmt.Sprintf("the code is larger than %d MiB, zipped", codestore.MaxSize>>20)
		return &cannotStore{why: why, cure: err.Error()}
	}
	if err := codestore.CheckEnv(s.payload.variables); err != nil {
		return &cannotStore{why: "a Secret cannot hold the environment variables", cure: err.Error()}
	}
	if field := fieldWithCredential(s.payload.env); field != "" && !s.keepsRuntimeEnv() {
		return &cannotStore{
			why:  "a URL in the runtime environment's " + field + " may hold a credential, which a RayJob would show",
			cure: "take the password or the query out of it, and give the pods a credential of their own",
		}
	}
	return nil
}

// checkKubernetesStores fails with cannotStore if the user or the operator cannot use stored code. Any other
// refusal of the object shows here too, before anything is stored for it.
func (s *submission) checkKubernetesStores(ctx context.Context, object client.Object) error {
	if !s.payload.needsStoring() {
		return nil
	}
	if err := s.require(ctx, object.GetNamespace(), toStore...); err != nil {
		return &cannotStore{why: "you may not store Secrets", cure: err.Error()}
	}

	// The field envSecret came with stored code, so a CRD that has it stands for an operator that can use both.
	trial := object.DeepCopyObject().(client.Object)
	cron, isCron := trial.(*rayv1.RayCronJob)
	if isCron {
		useEnvSecret(&cron.Spec.JobTemplate)
	} else {
		useEnvSecret(&trial.(*rayv1.RayJob).Spec)
	}
	owner.Stamp(ctx, s.client, trial)

	err := s.client.Create(ctx, trial, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
	switch {
	case lacksField(err, "envSecret"):
		return &cannotStore{why: "the operator is too old for stored code", cure: upgradeTheOperator}
	case isCron && apierrors.IsAlreadyExists(err):
		return nil
	}
	return err
}

// useEnvSecret sets the mode too, without which the operator's webhook would refuse the field.
func useEnvSecret(trial *rayv1.RayJobSpec) {
	trial.EnvSecret = codestore.NewEnvName()
	trial.SubmissionMode = rayv1.HTTPMode
}

// lacksField reports whether a strict write was refused because the installed CRD has no such field.
func lacksField(err error, name string) bool {
	return err != nil && strings.Contains(err.Error(), "unknown field") && strings.Contains(err.Error(), "."+name+`"`)
}

// checkTunnelWillDo refuses what only a job with stored code can do.
func (s *submission) checkTunnelWillDo(reason *cannotStore) error {
	switch {
	case s.schedule.cron != "":
		return fmt.Errorf("a schedule needs stored code, but %w", reason)
	case retries(&s.job.Spec):
		return fmt.Errorf("retries need stored code, but %w", reason)
	case s.job.Spec.EnvSecret != "":
		return fmt.Errorf("spec.envSecret needs the operator to submit the job, but %w", reason)
	}
	return nil
}
