package raycluster

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/heliostat/heliostat/internal/certplan"
	"github.com/heliostat/heliostat/internal/children"
	"github.com/heliostat/heliostat/internal/validate"
)

const (
	issuerField        = "spec.tlsOptions.issuerRef"
	foreignServiceCure = "delete that Service, or use another name for the head Service or the workers' subdomain"
)

// planForeignServices holds new pods back if they would go by a name that the user's issuer is not asked to sign.
func (p childPlanner) planForeignServices() {
	const format = "%s: Service %s is not this cluster's, so the issuer is not asked to sign its name: %s"
	for _, child := range p.wantedWith(children.Certificate) {
		for _, service := range child.Leaf.MissingServices {
			if p.foreignServices.Has(service) {
				p.blockOn(certificatesTask, fmt.Errorf(format, issuerField, service, foreignServiceCure))
			}
		}
	}
}

// awaitingServices makes a certificate unusable for as long as it has to go without a name that nodes dial.
func awaitingServices(request certplan.Request, leaf *children.Leaf) certplan.Request {
	if len(leaf.MissingServices) == 0 {
		return request
	}

	services := strings.Join(leaf.MissingServices, ", ")
	waiting := fmt.Errorf("%w for Service %s, whose name Certificate %s needs", certplan.ErrPending, services, leaf.Certificate)
	if leaf.Withheld {
		return certplan.Request{Unusable: waiting}
	}
	request.Unusable = cmp.Or(request.Unusable, waiting)
	return request
}

// issuerWarnings name the Services of others that stay in a certificate for the sake of running pods.
func (s *snapshot) issuerWarnings() validate.Findings {
	inherited := sets.New[string]()
	for _, child := range s.wantedWith(children.Certificate) {
		inherited.Insert(child.Leaf.InheritedServices...)
	}

	const format = "Service %s is not this cluster's, and its name is signed only while running pods go by it: %s"
	var warnings validate.Findings
	for _, service := range sets.List(inherited.Intersection(s.foreignServices)) {
		message := fmt.Sprintf(format, service, foreignServiceCure)
		warnings = append(warnings, validate.Finding{Field: issuerField, Message: message})
	}
	return warnings
}
