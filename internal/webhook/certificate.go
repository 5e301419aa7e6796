package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"sync/atomic"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/heliostat/heliostat/internal/pki"
)

const (
	leafLifetime = 30 * 24 * time.Hour
	// recheck is short because a tool that applies the configuration again can wipe its caBundle.
	recheck = 10 * time.Second
)

// certificate keeps the webhook trusted. The replicas share a CA in a Secret named like the webhook's Service, and each
// holds a certificate of its own in memory.
type certificate struct {
	client        client.Client
	configuration string

	served atomic.Pointer[tls.Certificate]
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
	for said := ""; ; {
		pause := recheck
		if err := c.refresh(ctx, time.Now()); err != nil && ctx.Err() == nil {
			if pause = time.Second; said != err.Error() {
				said = err.Error()
				log.FromContext(ctx).Info("The webhook's certificate is not in place yet", "error", said)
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
		return errors.New(c.configuration + " names no Service")
	}
	service := configuration.Webhooks[0].ClientConfig.Service
	authority, err := c.authority(ctx, service.Namespace, service.Name, now)
	if err != nil {
		return err
	}
	changed := false
	for i := range configuration.Webhooks {
		if target := &configuration.Webhooks[i].ClientConfig; !bytes.Equal(target.CABundle, authority.Bundle()) {
			target.CABundle, changed = authority.Bundle(), true
		}
	}
	if changed {
		if err := c.client.Update(ctx, configuration); err != nil {
			return err
		}
	}
	if served := c.served.Load(); served != nil && c.signer == authority.ID() && served.Leaf.NotAfter.Sub(now) > leafLifetime/2 {
		return nil
	}
	files, err := authority.Issue(pki.Names{DNS: []string{service.Name + "." + service.Namespace + ".svc"}}, leafLifetime, now)
	if err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(files[pki.CertificateFile], files[pki.KeyFile])
	if err == nil {
		c.signer = authority.ID()
		c.served.Store(&pair)
	}
	return err
}

// authority reads the CA, and makes another if it is missing, damaged or near its end. A replica that loses the race reads the winner's next time.
func (c *certificate) authority(ctx context.Context, namespace, name string, now time.Time) (*pki.Authority, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	missing := c.client.Get(ctx, client.ObjectKeyFromObject(secret), secret)
	if client.IgnoreNotFound(missing) != nil {
		return nil, missing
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
	if err == nil {
		secret.Data, err = authority.Files()
	}
	if err != nil {
		return nil, err
	}
	if apierrors.IsNotFound(missing) {
		return authority, c.client.Create(ctx, secret)
	}
	return authority, c.client.Update(ctx, secret)
}
