package historyclient

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/historyapi"
)

// Namespaces lists those that have a history. It needs the right to list the Secret ray-history in all of them.
func (c *Client) Namespaces(ctx context.Context) ([]string, error) {
	byName := metav1.ListOptions{FieldSelector: "metadata.name=" + historyapi.RecordsSecret}
	secrets, err := c.secrets.Secrets(metav1.NamespaceAll).List(ctx, byName)
	if apierrors.IsForbidden(err) {
		return nil, forbidden("you may not read the history of all namespaces, which takes the right to list the Secret %s "+
			"in all of them: name one namespace", historyapi.RecordsSecret)
	}
	if err != nil {
		return nil, err
	}

	var namespaces []string
	for _, secret := range secrets.Items {
		if secret.Type == historyapi.SecretType {
			namespaces = append(namespaces, secret.Namespace)
		}
	}
	slices.Sort(namespaces)
	return namespaces, nil
}

// ticket reads a Secret once, and again only after forget.
func (c *Client) ticket(ctx context.Context, secret types.NamespacedName) (historyapi.Ticket, error) {
	c.lock.Lock()
	ticket, isKnown := c.tickets[secret]
	c.lock.Unlock()
	if isKnown {
		return ticket, nil
	}

	ticket, err := c.readTicket(ctx, secret)
	if err != nil {
		return ticket, err
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	c.tickets[secret] = ticket
	return ticket, nil
}

func (c *Client) forget(secret types.NamespacedName) {
	c.lock.Lock()
	defer c.lock.Unlock()
	delete(c.tickets, secret)
}

func (c *Client) readTicket(ctx context.Context, key types.NamespacedName) (historyapi.Ticket, error) {
	secret, err := c.secrets.Secrets(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return historyapi.Ticket{}, explainUnread(key, err)
	}

	ticket, err := historyapi.TicketIn(secret)
	if errors.Is(err, historyapi.ErrForeignSecret) {
		return ticket, noHistory(key.Namespace, "its Secret "+key.Name+" is not the recorder's. Give that Secret another name")
	}
	if err != nil {
		return ticket, unavailable("the Secret %s is damaged: %v. The recorder writes it again within a minute", key, err)
	}
	return ticket, nil
}

func explainUnread(secret types.NamespacedName, err error) error {
	what := "the history"
	if secret.Name == historyapi.OutputSecret {
		what = "the output files in the history"
	}

	switch {
	case apierrors.IsForbidden(err):
		return forbidden("you may not read %s of the namespace %s: that takes the right to get its Secret %s",
			what, secret.Namespace, secret.Name)
	case apierrors.IsNotFound(err) && secret.Name == historyapi.OutputSecret:
		return unavailable("the Secret %s is missing. The recorder writes it again within a minute", secret)
	case apierrors.IsNotFound(err):
		return noHistory(secret.Namespace, "nothing has run in it, or the chart's value history.enabled is off")
	default:
		return err
	}
}
