// Command netpol enforces NetworkPolicies on the lab's node with kube-router's controller, until it is stopped.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/cloudnativelabs/kube-router/v2/pkg/controllers/netpol"
	"github.com/cloudnativelabs/kube-router/v2/pkg/healthcheck"
	"github.com/cloudnativelabs/kube-router/v2/pkg/options"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	client := must(kubernetes.NewForConfig(must(clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG")))))
	factory := informers.NewSharedInformerFactory(client, 0)
	pods, namespaces := factory.Core().V1().Pods().Informer(), factory.Core().V1().Namespaces().Informer()
	policies := factory.Networking().V1().NetworkPolicies().Informer()
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())

	config := options.NewKubeRouterConfig()
	config.EnableIPv4, config.HostnameOverride, config.IPTablesSyncPeriod = true, "lab", time.Minute
	config.ClusterIPCIDRs, config.NodePortRange = []string{"10.96.0.0/16"}, "30000-32767"
	iptables, ipsets, err := netpol.NewIPTablesHandlers(config)
	if err != nil {
		log.Fatal(err)
	}
	enforcer := must(netpol.NewNetworkPolicyController(client, config, pods, policies, namespaces, &sync.Mutex{}, iptables, ipsets))
	must(pods.AddEventHandler(enforcer.PodEventHandler))
	must(namespaces.AddEventHandler(enforcer.NamespaceEventHandler))
	must(policies.AddEventHandler(enforcer.NetworkPolicyEventHandler))

	heartbeats := make(chan *healthcheck.ControllerHeartbeat)
	go func() {
		for range heartbeats { // nothing checks them, but the controller waits until they are read
		}
	}()
	var running sync.WaitGroup
	running.Add(1)
	enforcer.Run(heartbeats, ctx.Done(), &running)
	running.Wait()
	enforcer.Cleanup()
}
