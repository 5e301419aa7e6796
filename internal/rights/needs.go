// Package rights lists what the operator needs of RBAC, and finds out which of that an account lacks.
package rights

import (
	"cmp"
	"slices"

	"github.com/heliostat/heliostat/internal/config"
)

// Need is some verbs on some resources of one API group.
type Need struct {
	Group     string
	Resources []string
	Verbs     []string
	// Name limits the need to one object.
	Name string
	// Loss is what does not work without it. If it is empty, the operator cannot run without it.
	Loss string
	// UpdateWillDo tells that the operator falls back to update where it may not patch.
	UpdateWillDo bool
}

// Required reports whether the operator cannot run without the need.
func (n Need) Required() bool { return n.Loss == "" }

const (
	rayGroup  = "ray.io"
	poolGroup = "heliostat.ray.io"
	rbacGroup = "rbac.authorization.k8s.io"
)

var (
	read   = []string{"get", "list", "watch"}
	manage = []string{"get", "list", "watch", "create", "patch", "delete"}
)

func words(items ...string) []string { return items }

// required is kept short: whatever else is missing costs one feature, and not every cluster.
var required = []Need{
	{Group: rayGroup, Resources: words("rayclusters", "rayjobs", "rayservices"), Verbs: read},
	{Group: rayGroup, Resources: words("rayclusters/status"), Verbs: words("patch")},
	{Resources: words("pods", "services"), Verbs: words("get", "list", "watch", "create", "delete")},
	{Group: "batch", Resources: words("jobs"), Verbs: read},
	{Group: "discovery.k8s.io", Resources: words("endpointslices"), Verbs: words("list", "watch")},
}

var optional = []Need{
	{
		Group: rayGroup, Resources: words("rayclusters"), Verbs: words("create", "patch", "delete"),
		Loss: "RayJobs, RayServices, idle shutdown, fault tolerance and the autoscaler do not work",
	},
	{
		Group: rayGroup, Resources: words("rayjobs", "rayjobs/status", "rayservices", "rayservices/status"),
		Verbs: words("patch"),
		Loss:  "objects of that kind are not run",
	},
	{
		Group: rayGroup, Resources: words("rayjobs"), Verbs: words("create", "delete"),
		Loss: "RayCronJobs start no job, and no finished job is deleted",
	},
	{
		Group:     rayGroup,
		Resources: words("rayclusters/finalizers", "rayjobs/finalizers", "rayservices/finalizers", "raycronjobs/finalizers"),
		Verbs:     words("update"),
		Loss:      "nothing is created where owner references are checked, as on OpenShift",
	},
	{
		Resources: words("pods"), Verbs: words("patch"),
		Loss: "pods are not adopted, and a RayService's head takes no requests",
	},
	{
		Resources: words("pods/resize"), Verbs: words("patch"),
		Loss: "the autoscaler cannot resize pods",
	},
	{
		Resources: words("services"), Verbs: words("patch"), UpdateWillDo: true,
		Loss: "Services do not follow edits, and no RayService upgrade ends",
	},
	{
		Group: "batch", Resources: words("jobs"), Verbs: words("create", "delete"),
		Loss: "jobs in K8sJobMode are not submitted, and Redis is not cleaned up",
	},
	{
		Resources: words("configmaps"), Verbs: words("get", "create", "update"),
		Loss: "a job's log and exit code are not saved",
	},
	{
		Resources: words("limitranges"), Verbs: words("list"),
		Loss: "a LimitRange may refuse the autoscaler, the submitter and other added containers",
	},
	{
		Resources: words("resourcequotas"), Verbs: words("list"),
		Loss: "an update may delete pods whose replacements fit a quota singly, but not together",
	},
	{
		Resources: words("secrets"), Verbs: words("get", "list", "watch", "create", "update", "delete"),
		Loss: "a cluster with TLS or a token may get no pods",
	},
	{
		Resources: words("serviceaccounts"), Verbs: manage, UpdateWillDo: true,
		Loss: autoscalerLoss,
	},
	{
		Group: rbacGroup, Resources: words("roles", "rolebindings"), Verbs: manage, UpdateWillDo: true,
		Loss: autoscalerLoss,
	},
	{
		Group: "networking.k8s.io", Resources: words("networkpolicies"), Verbs: manage, UpdateWillDo: true,
		Loss: "a cluster with networkPolicy may get no pods",
	},
	{
		Group: "networking.k8s.io", Resources: words("ingresses"), Verbs: manage, UpdateWillDo: true,
		Loss: "a dashboard's Ingress does not follow the spec",
	},
	{
		Group: "policy", Resources: words("poddisruptionbudgets"), Verbs: manage, UpdateWillDo: true,
		Loss: "pods run without the disruption budgets that their spec asks for",
	},
	{
		Resources: words("persistentvolumeclaims"), Verbs: words("get", "create", "patch", "delete"),
		Loss: "the claim of the rocksdb backend does not follow the spec",
	},
	{
		Group: "events.k8s.io", Resources: words("events"), Verbs: words("create", "patch"),
		Loss: "events are not recorded",
	},
}

const autoscalerLoss = "the autoscaler's account and Role do not follow the spec"

// ofOptionalAPIs matter only where their API is served.
var ofOptionalAPIs = []Need{
	{Group: poolGroup, Resources: words("rayclusterpools"), Verbs: read, Loss: "RayClusterPools are not run"},
	{
		Group: poolGroup, Resources: words("rayclusterpools/status"), Verbs: words("patch"),
		Loss: "RayClusterPools have no status, and do not shrink",
	},
	{
		Group: poolGroup, Resources: words("rayclusterpools/finalizers"), Verbs: words("update"),
		Loss: "a RayClusterPool gets no clusters where owner references are checked, as on OpenShift",
	},
	{
		Group: "cert-manager.io", Resources: words("certificates", "issuers"), Verbs: manage, UpdateWillDo: true,
		Loss: "a cluster whose TLS comes from cert-manager may get no pods",
	},
	{
		Group: "gateway.networking.k8s.io", Resources: words("gateways", "httproutes"), Verbs: manage, UpdateWillDo: true,
		Loss: "incremental upgrades, and dashboards behind a Gateway, do not work",
	},
	{
		Group: "route.openshift.io", Resources: words("routes"), Verbs: manage, UpdateWillDo: true,
		Loss: "a dashboard's Route does not follow the spec",
	},
	{
		Group: "route.openshift.io", Resources: words("routes/custom-host"), Verbs: words("create", "update"),
		Loss: "a Route cannot have a host or a certificate",
	},
}

var ofCronJobs = []Need{
	{Group: rayGroup, Resources: words("raycronjobs"), Verbs: read, Loss: "RayCronJobs are not run"},
	{Group: rayGroup, Resources: words("raycronjobs/status"), Verbs: words("patch"), Loss: "RayCronJobs have no status"},
}

var ofProxy = Need{
	Resources: words("pods/proxy"), Verbs: words("get", "create", "update"),
	Loss: "Ray cannot be reached with --use-kubernetes-proxy, so RayJobs and RayServices do not work",
}

func ofGangs(group string, resources ...string) Need {
	return Need{Group: group, Resources: resources, Verbs: manage, UpdateWillDo: true, Loss: "a gang may get no pods"}
}

var ofSchedulers = map[string]Need{
	config.Volcano:          ofGangs("scheduling.volcano.sh", "podgroups"),
	config.SchedulerPlugins: ofGangs("scheduling.x-k8s.io", "podgroups"),
	config.WorkloadAPI:      ofGangs("scheduling.k8s.io", "podgroups", "workloads"),
}

// InManagedNamespaces lists what an operator with these settings needs wherever it manages Ray objects.
// served tells whether Kubernetes has an API group.
func InManagedNamespaces(cfg *config.Config, served func(group string) bool) []Need {
	needs := slices.Concat(required, optional)
	for _, need := range ofOptionalAPIs {
		if served(need.Group) {
			needs = append(needs, need)
		}
	}
	if cfg.Gates.Enabled(config.GateCronJob) {
		needs = append(needs, ofCronJobs...)
	}
	if cfg.UseKubernetesProxy {
		needs = append(needs, ofProxy)
	}
	if need, ok := ofSchedulers[cfg.GangScheduler()]; ok {
		needs = append(needs, need)
	}
	return needs
}

// ofNodes is the only need that no Role can grant.
var ofNodes = Need{
	Resources: words("nodes"), Verbs: words("get"),
	Loss: "cordons are not seen, so no RayService moves before a drain",
}

// OfLease is what leader election needs in the lease's namespace.
var OfLease = []Need{
	{Group: "coordination.k8s.io", Resources: words("leases"), Verbs: words("get", "update"), Name: config.LeaseName},
	{
		Group: "coordination.k8s.io", Resources: words("leases"), Verbs: words("create"),
		Loss: "no operator can lead unless the lease exists already",
	},
}

// LeaseNamespace is empty if there is no leader election, or if its namespace is not known.
func LeaseNamespace(cfg *config.Config) string {
	if !cfg.EnableLeaderElection {
		return ""
	}
	return cmp.Or(cfg.LeaderElectionNamespace, cfg.OwnNamespace)
}
