package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/heliostat/heliostat/internal/fence"
	"github.com/heliostat/heliostat/internal/pki"
)

const (
	leafLifetime = 30 * 24 * time.Hour
	// recheck is short because a tool that applies the configuration again can wipe its caBundle.
	recheck    = 10 * time.Second
	retryPause = time.Second
)

// certificate keeps the webhook trusted. The replicas share a CA in a Secret named like the webhook's Service,
// and each holds a certificate of its own in memory.
type certificate struct {
	client        client.Client
	configuration string

	served atomic.Pointer[tls.Certificate]
	// signer is the ID of the CA that signed served.
	signer string
}

func (c *certificate) NeedLeaderElection() bool { return false }

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if served := c.served.Load(); served != nil {
		return served, nil
	}
	return nil, errors.New("the webhook has no certificate yet")
}

func (c *certificate) Start(ctx context.Context) error {
	// A replica is not ready without a certificate, so it cannot wait for the lease. Each write is locked on a version.
	ctx = fence.ForEveryReplica(ctx)
	lastLogged := ""
	for {
		pause := recheck
		if err := c.refresh(ctx, time.Now()); err != nil && ctx.Err() == nil {
			pause = retryPause
			if err.Error() != lastLogged {
				lastLogged = err.Error()
				log.FromContext(ctx).Info("The webhook's certificate is not in place yet", "error", lastLogged)
			}
		}

		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

func (c *certificate) refresh(ctx context.Context, now time.Time) error {
	configuration := &admissionregistrationv1.ValidatingWebhookConfiguration{}
	if err := c.client.Get(ctx, client.ObjectKey{Name: c.configuration}, configuration); err != nil {
		return err
	}
	if len(configuration.Webhooks) == 0 || configuration.Webhooks[0].ClientConfig.Service == nil {
		return fmt.Errorf("the ValidatingWebhookConfiguration %s does not name a Service", c.configuration)
	}
	service := configuration.Webhooks[0].ClientConfig.Service

	authority, err := c.ensureAuthority(ctx, service.Namespace, service.Name, now)
	if err != nil {
		return err
	}
	if err := c.publishBundle(ctx, configuration, authority.Bundle()); err != nil {
		return err
	}
	if c.isCurrent(authority, now) {
		return nil
	}
	return c.issue(authority, service.Name+"."+service.Namespace+".svc", now)
}

// publishBundle makes the API server trust the CA for every webhook of the configuration.
func (c *certificate) publishBundle(
	ctx context.Context, configuration *admissionregistrationv1.ValidatingWebhookConfiguration, bundle []byte,
) error {
	changed := false
	for i := range configuration.Webhooks {
		target := &configuration.Webhooks[i].ClientConfig
		if !bytes.Equal(target.CABundle, bundle) {
			target.CABundle = bundle
			changed = true
		}
	}

	if !changed {
		return nil
	}
	return c.client.Update(ctx, configuration)
}

// isCurrent reports whether the served certificate is from this CA, and has over half of its life left.
func (c *certificate) isCurrent(authority *pki.Authority, now time.Time) bool {
	served := c.served.Load()
	return served != nil && c.signer == authority.ID() && served.Leaf.NotAfter.Sub(now) > leafLifetime/2
}

func (c *certificate) issue(authority *pki.Authority, host string, now time.Time) error {
	files, err := authority.Issue(pki.Names{DNS: []string{host}}, leafLifetime, now)
	if err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(files[pki.CertificateFile], files[pki.KeyFile])
	if err != nil {
		return err
	}

	c.signer = authority.ID()
	c.served.Store(&pair)
	return nil
}

// ensureAuthority reads the CA, and stores another if it is missing, damaged or near its end.
// A replica that loses the race to store one reads the winner's next time.
func (c *certificate) ensureAuthority(ctx context.Context, namespace, name string, now time.Time) (*pki.Authority, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	err := c.client.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	missing := apierrors.IsNotFound(err)
	if err != nil && !missing {
		return nil, err
	}

	authority, err := pki.ParseAuthority(secret.Data, now)
	switch {
	case err != nil:
		authority, err = pki.NewAuthority(name, nil, now)
	case authority.NeedsRotation(leafLifetime, now):
		authority, err = authority.Rotate(name, now)
	default:
		return authority, nil
	}
	if err != nil {
		return nil, err
	}

	secret.Data, err = authority.Files()
	if err != nil {
		return nil, err
	}
	if missing {
		return authority, c.client.Create(ctx, secret)
	}
	return authority, c.client.Update(ctx, secret)
}
