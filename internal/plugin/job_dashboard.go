package plugin

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/ray"
	"github.com/heliostat/heliostat/internal/rayspec"
)

// dashboardLink is the user's way to the dashboard of a job's cluster.
type dashboardLink struct {
	*app
	session ray.Session
	// address is empty if the dashboard is to be reached through a tunnel.
	address string
	verbose bool
	// closeTunnel is nil until the session has gone through a tunnel.
	closeTunnel func()
}

func (a *app) linkByTunnel() *dashboardLink {
	return &dashboardLink{app: a, session: ray.Session{Transport: &http.Transport{}}}
}

// needs leaves out the token, which only some clusters have.
func (l *dashboardLink) needs(cluster string) []need {
	needs := []need{target{kind: rayv1.KindRayCluster, name: cluster}.need("get")}
	if l.address == "" {
		needs = append(needs, toListPods, toForward)
	}
	return needs
}

// dial points the session at a cluster's dashboard, through a new tunnel if it needs one.
func (l *dashboardLink) dial(ctx context.Context, key client.ObjectKey) error {
	l.hangUp()
	cluster := &rayv1.RayCluster{}
	if err := l.client.Get(ctx, key, cluster); err != nil {
		return err
	}
	token, err := l.tokenOf(ctx, cluster)
	if err != nil {
		return err
	}
	l.session.Token = token
	if l.address != "" {
		l.session.URL = l.address
		return nil
	}

	ctx, l.closeTunnel = context.WithCancel(ctx)
	dashboard := portPair{remote: rayspec.Head(&cluster.Spec).Port(rayspec.DashboardPort)}
	opened, err := l.forward(ctx, cluster, io.Discard, []portPair{dashboard})
	if err != nil {
		return err
	}
	l.session.URL = fmt.Sprintf("http://%s:%d", loopback, opened.ports[0].local)
	if l.verbose {
		l.say("The dashboard is at %s", l.session.URL)
	}
	return nil
}

func (l *dashboardLink) hangUp() {
	if l.closeTunnel != nil {
		l.closeTunnel()
	}
}

// clusterKeyOf is in the job's namespace, which a file may have chosen.
func clusterKeyOf(job *rayv1.RayJob) client.ObjectKey {
	return client.ObjectKey{Namespace: job.Namespace, Name: job.Status.RayClusterName}
}
