package historyapi

import (
	"errors"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
)

// The Secrets that the recorder keeps in each namespace. Whoever may get one may read what its ticket opens.
const (
	// RecordsSecret has the ticket for everything but output files.
	RecordsSecret = "ray-history"
	// OutputSecret has the ticket that opens output files too.
	OutputSecret = "ray-history-output"
)

// SecretType tells the recorder's Secrets from namesakes. Kubernetes lets no one change a Secret's type.
const SecretType corev1.SecretType = "heliostat.ray.io/history-ticket"

// The keys of the Secrets.
const (
	ticketKey    = "ticket"
	namespaceKey = "namespace"
	serviceKey   = "service"
	expiresKey   = "expires"
)

// ErrForeignSecret is for a Secret that only has the name of a ticket's.
var ErrForeignSecret = errors.New("its type is not " + string(SecretType))

var ticketText = regexp.MustCompile(`^[-\w.]{1,200}$`)

// Ticket is what one of the Secrets holds.
type Ticket struct {
	// Text goes into TicketHeader.
	Text string
	// Service is the recorder's.
	Service types.NamespacedName
	Expires time.Time
}

// Data is the ticket as a Secret holds it.
func (t Ticket) Data() map[string][]byte {
	return map[string][]byte{
		ticketKey:    []byte(t.Text),
		namespaceKey: []byte(t.Service.Namespace),
		serviceKey:   []byte(t.Service.Name),
		expiresKey:   []byte(t.Expires.UTC().Format(time.RFC3339)),
	}
}

// TicketIn reads a Secret. The namespace's users may have edited it, so each value is checked before it goes anywhere.
func TicketIn(secret *corev1.Secret) (Ticket, error) {
	if secret.Type != SecretType {
		return Ticket{}, ErrForeignSecret
	}

	service := types.NamespacedName{Namespace: string(secret.Data[namespaceKey]), Name: string(secret.Data[serviceKey])}
	if len(validation.IsDNS1123Label(service.Namespace)) > 0 || len(validation.IsDNS1123Label(service.Name)) > 0 {
		return Ticket{}, errors.New("it does not name a Service")
	}
	if !ticketText.Match(secret.Data[ticketKey]) {
		return Ticket{}, errors.New("it does not hold a ticket")
	}
	expires, err := time.Parse(time.RFC3339, string(secret.Data[expiresKey]))
	if err != nil {
		return Ticket{}, errors.New("it does not say when it expires")
	}
	return Ticket{Text: string(secret.Data[ticketKey]), Service: service, Expires: expires}, nil
}
