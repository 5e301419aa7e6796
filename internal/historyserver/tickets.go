package historyserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/heliostat/heliostat/internal/historyapi"
)

const (
	// ticketLife is the longest that a user can read on after losing the right to the Secret.
	ticketLife = 15 * time.Minute
	// leastLife is how long a ticket must still last to be left in its Secret.
	leastLife = 5 * time.Minute

	// lookInterval is how soon a new namespace is noticed.
	lookInterval = time.Second
	// checkInterval is how often each Secret is read, and so how soon one that was edited or deleted is mended.
	checkInterval = time.Minute
	retryInterval = 5 * time.Second
	checkTimeout  = 10 * time.Second

	// Anyone can show a bad ticket, so the renewals that follow from one are limited.
	renewalsPerSecond = 2
	renewalBurst      = 30

	fieldManager = "heliostat-recorder"
)

// secretNames has RecordsSecret last, so that a client which finds it finds the other too.
var secretNames = []string{historyapi.OutputSecret, historyapi.RecordsSecret}

// Tickets keeps the tickets in each namespace's Secrets. Kubernetes' proxy does not say who is calling, so a caller
// proves their rights by having read a Secret.
type Tickets struct {
	kubernetes kubernetes.Interface
	service    types.NamespacedName
	signer     signer
	renewals   flowcontrol.PassiveRateLimiter
}

// NewTickets makes tickets that lead to a Service.
func NewTickets(client kubernetes.Interface, service types.NamespacedName) *Tickets {
	return &Tickets{
		kubernetes: client,
		service:    service,
		signer:     newSigner(),
		renewals:   flowcontrol.NewTokenBucketPassiveRateLimiter(renewalsPerSecond, renewalBurst),
	}
}

// Run keeps the Secrets of the namespaces fresh until ctx ends. It asks for the namespaces every second.
func (t *Tickets) Run(ctx context.Context, namespaces func() []string) {
	ticker := time.NewTicker(lookInterval)
	defer ticker.Stop()

	var due map[string]time.Time
	for {
		due = t.checkDue(ctx, namespaces(), due)
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// checkDue checks the namespaces whose time has come, new ones first, and gives the next time of each. It stops after
// lookInterval, so that a new namespace does not wait for a round of all the others.
func (t *Tickets) checkDue(ctx context.Context, namespaces []string, due map[string]time.Time) map[string]time.Time {
	next := map[string]time.Time{}
	for _, namespace := range namespaces {
		next[namespace] = due[namespace]
	}
	soonestFirst := func(a, b string) int { return next[a].Compare(next[b]) }

	start := time.Now()
	for _, namespace := range slices.SortedFunc(maps.Keys(next), soonestFirst) {
		if next[namespace].After(start) || time.Since(start) > lookInterval || ctx.Err() != nil {
			break
		}
		err := t.Issue(ctx, namespace)
		next[namespace] = time.Now().Add(pauseAfter(err))
		if err != nil && !isNamespaceGone(err) && ctx.Err() == nil {
			slog.Warn("Cannot write the tickets to a namespace's history", "namespace", namespace, "error", err)
		}
	}
	return next
}

// pauseAfter tries again soon only if that may help.
func pauseAfter(err error) time.Duration {
	isRefused := apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || errors.Is(err, historyapi.ErrForeignSecret)
	if err == nil || isRefused || isNamespaceGone(err) {
		return checkInterval
	}
	return retryInterval
}

// isNamespaceGone is no fault: records outlive their namespace.
func isNamespaceGone(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// Issue sees to it that a namespace's Secrets have fresh tickets.
func (t *Tickets) Issue(ctx context.Context, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()

	var failures []error
	for _, name := range secretNames {
		if err := t.issue(ctx, namespace, name); err != nil {
			failures = append(failures, fmt.Errorf("the Secret %s: %w", name, err))
		}
	}
	return errors.Join(failures...)
}

func (t *Tickets) issue(ctx context.Context, namespace, name string) error {
	ticket, err := t.read(ctx, namespace, name)
	if err != nil {
		return err
	}
	if t.isFresh(ticket, namespace, name) {
		return nil
	}
	return t.write(ctx, namespace, name)
}

// renew is for a caller whose ticket was refused. After a restart they need not wait for Run to reach their namespace.
// The caller is unknown, so it touches only Secrets that lead to this recorder already.
func (t *Tickets) renew(ctx context.Context, namespace string) {
	if !t.renewals.TryAccept() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()

	for _, name := range secretNames {
		ticket, err := t.read(ctx, namespace, name)
		if err == nil && ticket.Service == t.service && !t.isFresh(ticket, namespace, name) {
			_ = t.write(ctx, namespace, name) // Run reports what keeps a Secret from being written
		}
	}
}

// read gives an empty ticket if the Secret is missing or damaged.
func (t *Tickets) read(ctx context.Context, namespace, name string) (historyapi.Ticket, error) {
	secret, err := t.kubernetes.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return historyapi.Ticket{}, nil
	}
	if err != nil {
		return historyapi.Ticket{}, err
	}

	ticket, err := historyapi.TicketIn(secret)
	if errors.Is(err, historyapi.ErrForeignSecret) {
		return ticket, fmt.Errorf("%w, so it is left alone: give it another name", err)
	}
	return ticket, nil
}

func (t *Tickets) isFresh(ticket historyapi.Ticket, namespace, name string) bool {
	isOwn := ticket.Service == t.service && ticket.Text == t.signer.sign(namespace, name, ticket.Expires)
	return isOwn && time.Until(ticket.Expires) > leastLife
}

// write cannot replace a foreign Secret that has appeared since read, because it would have to change the type.
func (t *Tickets) write(ctx context.Context, namespace, name string) error {
	expires := time.Now().Add(ticketLife)
	ticket := historyapi.Ticket{Text: t.signer.sign(namespace, name, expires), Service: t.service, Expires: expires}
	secret := applycorev1.Secret(name, namespace).WithType(historyapi.SecretType).WithData(ticket.Data())

	_, err := t.kubernetes.CoreV1().Secrets(namespace).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	return err
}
