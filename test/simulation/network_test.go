package simulation

import (
	"errors"
	"net/http"
	"os"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
)

const (
	directDialTimeout = 3 * time.Second
	proxyDialTimeout  = 30 * time.Second
)

var errLost = errors.New("the connection was lost")

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) { return t(request) }

func connect(t transport) *rest.Config {
	return &rest.Config{Host: "http://127.0.0.1", Transport: t, ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
}

// call is a request that has found its server.
type call struct {
	*http.Request
	serve func() *http.Response
	// head is nil for a call to Kubernetes.
	head *head
}

func (c call) isWrite() bool { return c.Method != http.MethodGet }

// carryToKubernetes stands between a replica and the API server.
func (p *replica) carryToKubernetes(request *http.Request) (*http.Response, error) {
	t := targetOf(request)
	if p.isRaceForPoolCluster(request, t) {
		sleep(request.Context(), p.poolWriteDelay)
	}
	if err := p.send(request); err != nil {
		return nil, err
	}
	if p.cutOff.active() {
		return nil, errLost
	}

	serve := func() *http.Response { return p.store.serve(request, p.holdBack) }
	startsUp := t.resource == "" || t.resource == "selfsubjectaccessreviews" || t.resource == "selfsubjectrulesreviews"
	switch {
	case t.isProxy():
		return p.carryThroughProxy(request, t)
	case t.resource == "events":
		p.checkWriter(request)
		return refuse(apierrors.NewBadRequest("events are not kept")), nil
	case startsUp || request.URL.Query().Has("watch"):
		return serve(), nil
	case p.outage.Load():
		return nil, errLost
	}
	return p.carry(call{Request: request, serve: serve})
}

// isRaceForPoolCluster is true of a write that may meet another: one to a cluster that no job has yet.
func (p *replica) isRaceForPoolCluster(request *http.Request, t target) bool {
	if request.Method == http.MethodGet || t.resource != "rayclusters" || t.subresource != "" {
		return false
	}
	cluster := one[rayv1.RayCluster](p.store, rayv1.KindRayCluster, t.name)
	return cluster != nil && desired.IdleInPool(cluster)
}

func (p *replica) carryThroughProxy(request *http.Request, t target) (*http.Response, error) {
	pod := one[corev1.Pod](p.store, "Pod", t.pod())
	if pod == nil {
		return refuse(apierrors.NewNotFound(resourceOf("pods"), t.pod())), nil
	}
	h, err := p.dial(request, pod.Status.PodIP, proxyDialTimeout)
	if request.Context().Err() != nil {
		return nil, request.Context().Err()
	}
	if err != nil {
		unreachable := apierrors.NewServiceUnavailable("error trying to reach service: " + err.Error())
		return refuse(unreachable), nil //nolint:nilerr // The API server answers, with the error in its body.
	}
	return p.carry(call{Request: request, head: h, serve: func() *http.Response { return h.answer(request, t.rest) }})
}

// carryToPod stands between a replica and the pods' network.
func (p *replica) carryToPod(request *http.Request) (*http.Response, error) {
	if err := p.send(request); err != nil {
		return nil, err
	}
	h, err := p.dial(request, request.URL.Hostname(), directDialTimeout)
	if err != nil {
		return nil, err
	}
	return p.carry(call{Request: request, head: h, serve: func() *http.Response { return h.answer(request, request.URL.Path) }})
}

// send fails for a request that does not leave the process. A frozen one's writes leave when it thaws.
func (p *replica) send(request *http.Request) error {
	if request.Method != http.MethodGet {
		p.frozen.waitOut()
	}
	if p.life.Err() != nil {
		return errLost
	}
	return request.Context().Err()
}

// dial finds the Ray at an address. That need not be in a pod that Kubernetes still knows of.
func (p *replica) dial(request *http.Request, address string, timeout time.Duration) (*head, error) {
	listener := p.world.processAt(address)
	switch {
	case listener != nil && listener.node.lost.Load():
		if sleep(request.Context(), timeout) {
			return nil, os.ErrDeadlineExceeded
		}
		return nil, request.Context().Err()
	case listener == nil || listener.head == nil || listener.stopped.Load():
		return nil, syscall.ECONNREFUSED
	}
	return listener.head, nil
}

// holdBack may stall a watch, and so the events behind this one too.
func (p *replica) holdBack(made time.Time) error {
	const expiries = 0.02
	time.Sleep(time.Until(made.Add(p.between(0, p.lag))))
	p.frozen.waitOut()
	p.cutOff.waitOut()
	alive := p.life.Err() == nil
	if !alive || !p.happens(p.failures) {
		return nil
	}

	if p.happens(expiries) {
		injected.add(watchExpires)
		return apierrors.NewResourceExpired("too old resource version")
	}
	// An event that has waited behind another stall may be late enough already.
	if stall := time.Until(made.Add(p.between(0, p.longestStall))); stall > 0 {
		injected.add(watchStalls)
		time.Sleep(stall)
	}
	p.frozen.waitOut()
	return nil
}

// carry injects at most one fault into a call.
func (p *replica) carry(c call) (*http.Response, error) {
	fails := p.happens(p.failures)
	failsLate := fails && c.isWrite() && p.happens(0.5)
	if fails && !failsLate {
		injected.add(p.earlyFailureOf(c))
		return p.fail(c)
	}
	if !c.isWrite() {
		return c.serve(), nil
	}

	p.checkWriter(c.Request)
	response := c.serve()
	if p.writes.Add(1) == p.crashAfter || p.happens(p.crashes) {
		p.hit(operatorCrashes, p.identity)
		p.die()
		return nil, errLost
	}
	if failsLate {
		injected.add(p.lateFailureOf(c, response))
		return p.fail(c)
	}
	return response, nil
}

func (p *replica) earlyFailureOf(c call) fault {
	switch {
	case c.head == nil:
		return kubernetesCallFails
	case p.throughProxy:
		return proxiedCallFails
	}
	return directCallFails
}

func (p *replica) lateFailureOf(c call, response *http.Response) fault {
	switch {
	case response.StatusCode != http.StatusOK:
		return p.earlyFailureOf(c) // the write was refused, so it took no effect
	case c.head == nil:
		return kubernetesAnswerLost
	}
	return rayAnswerLost
}

func (p *replica) fail(c call) (*http.Response, error) {
	if c.head != nil {
		return p.failRayCall(c)
	}
	switch how := p.roll(); {
	case how < 0.3:
		return nil, errLost
	case how < 0.6:
		return refuse(apierrors.NewTimeoutError("the request timed out", 0)), nil
	}
	return refuse(apierrors.NewInternalError(errLost)), nil
}

func (p *replica) failRayCall(c call) (*http.Response, error) {
	how := p.roll()
	if how < 0.05 {
		c.head.noteHang()
		<-c.Context().Done()
		return nil, c.Context().Err()
	}

	c.head.noteFailure()
	if how < 0.55 {
		return nil, errLost
	}
	return refuse(apierrors.NewServiceUnavailable(errLost.Error())), nil
}
