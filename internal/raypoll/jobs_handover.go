package raypoll

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/heliostat/heliostat/internal/cause"
	"github.com/heliostat/heliostat/internal/codestore"
	"github.com/heliostat/heliostat/internal/mask"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/reasons"
)

const (
	// provideRetry keeps a head that refuses uploads from having the operator read its code at every round.
	provideRetry = 3 * time.Second
	envTimeout   = 15 * time.Second
)

// jobHandover carries an order out together with what its job has in the namespace: stored code and an env Secret.
type jobHandover struct {
	code      Code
	namespace string
	head      ray.Client
	order     JobOrder

	// The outcome of the last Provide stands for its session, until provideAgain.
	provideErr   error
	session      string
	provideAgain time.Time
	envIsGone    bool
}

// ask submits the job only after the code is in Ray, and after one more look shows that Ray still lacks the job.
func (h *jobHandover) ask(ctx context.Context, last JobReport) JobReport {
	if last.Ended() || (h.order.Code == "" && h.order.EnvSecret == "") {
		return ask(ctx, h.head, h.order, last)
	}

	order := h.order
	order.Submit = ""
	report := ask(ctx, h.head, order, last)
	if !report.Answered() {
		return report
	}
	if report.Job != nil {
		return h.accompany(ctx, report)
	}
	if !h.mayYetStart(report) {
		return report
	}

	if err := h.provide(ctx, report.Session); err != nil {
		return report.heldUpBy(err, WhyUnusable(err))
	}
	report.Code = h.order.Code
	if !maySubmit(h.order, report) {
		return report
	}

	variables, err := h.readEnv(ctx, &report)
	if err != nil {
		return report.heldUpBy(err, whyEnvIsUnusable(err))
	}
	order.Submit = withVariables(h.order.Submit, variables)
	return ask(ctx, h.head, order, report)
}

// mayYetStart is false for a job that Ray has refused or lost, which needs no code.
func (h *jobHandover) mayYetStart(report JobReport) bool {
	headWasLost := h.order.ID != "" && report.Session != h.order.Session
	return !report.Seen && report.Rejection == "" && !headWasLost
}

// accompany serves a job that Ray has. It keeps the code pinned, and gets the mask back after a restart.
func (h *jobHandover) accompany(ctx context.Context, report JobReport) JobReport {
	if report.Job.Status == "PENDING" {
		_ = h.provide(ctx, h.session) // Ray's verdict will tell if that mattered
	}
	if report.mask != nil || h.envIsGone {
		return report
	}

	_, err := h.readEnv(ctx, &report)
	h.envIsGone = whyEnvIsUnusable(err) != nil
	if err != nil && !h.envIsGone {
		return report.heldUpBy(err, nil)
	}
	return report
}

func (h *jobHandover) provide(ctx context.Context, session string) error {
	if session == h.session && time.Now().Before(h.provideAgain) {
		return h.provideErr
	}

	h.session = session
	h.provideErr = h.code.Provide(ctx, h.head, h.namespace, h.order.Code)
	h.provideAgain = time.Now().Add(repinInterval)
	if h.provideErr != nil {
		h.provideAgain = time.Now().Add(provideRetry)
	}
	return h.provideErr
}

// readEnv also gives the report a mask for the variables. It reads nothing for a job without an env Secret.
func (h *jobHandover) readEnv(ctx context.Context, report *JobReport) (map[string]string, error) {
	if h.order.EnvSecret == "" {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, envTimeout)
	defer cancel()

	variables, err := h.code.store(h.namespace).Env(ctx, h.order.EnvSecret)
	if err != nil {
		return nil, fmt.Errorf("spec.envSecret cannot be read: %w", err)
	}
	report.mask = mask.New(variables)
	return variables, nil
}

func whyEnvIsUnusable(err error) *cause.Cause {
	if errors.Is(err, codestore.ErrMissing) || errors.Is(err, codestore.ErrDamaged) {
		return cause.FromError(reasons.EnvSecretMissing, err)
	}
	return nil
}

// heldUpBy reports an error as one that will not pass or, if unusable is nil, as a question that has failed.
func (r JobReport) heldUpBy(err error, unusable *cause.Cause) JobReport {
	if unusable != nil {
		r.Unusable = unusable
		return r
	}
	failed := r.memory()
	failed.Asked = r.Asked
	failed.Failure = err.Error()
	return failed
}

// withVariables adds to a request's env_vars, whose own entries win. A malformed env_vars is left for Ray to refuse.
func withVariables(request string, variables map[string]string) string {
	if len(variables) == 0 {
		return request
	}
	var body map[string]any
	if err := kjson.Unmarshal([]byte(request), &body); err != nil {
		return request
	}
	envVars := mappingIn(mappingIn(body, "runtime_env"), "env_vars")
	if envVars == nil {
		return request
	}

	for name, value := range variables {
		if _, isSet := envVars[name]; !isSet {
			envVars[name] = value
		}
	}
	text, _ := json.Marshal(body) // every part was JSON
	return string(text)
}

// mappingIn adds the mapping if it is missing. It is nil if something else is in its place.
func mappingIn(parent map[string]any, key string) map[string]any {
	if parent != nil && parent[key] == nil {
		parent[key] = map[string]any{}
	}
	mapping, _ := parent[key].(map[string]any)
	return mapping
}
