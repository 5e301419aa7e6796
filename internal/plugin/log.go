package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/desired"
)

const allNodeTypes = "all"

// logRequest is one `log`.
type logRequest struct {
	*app
	dir      string
	nodeType string
	link     string
	// outputOnly is for a user who may not run a command in a pod.
	outputOnly bool
}

func (a *app) logCommand() *cobra.Command {
	r := &logRequest{app: a}
	command := &cobra.Command{
		Use:               "log [TYPE/]NAME",
		Aliases:           []string{"logs"},
		Short:             "Download each pod's output and Ray's log directory",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeTargets,
		RunE:              a.connected(r.run),
	}

	flags := command.Flags()
	flags.StringVar(&r.dir, "out-dir", "", "Where to put the logs. The default is a directory named after the cluster.")
	flags.StringVar(&r.nodeType, "node-type", allNodeTypes, "Whose logs to take: all, head or worker.")
	flags.StringVar(&r.link, "link", "", "Print a link to the logs at this provider instead. The only one is gke.")
	return command
}

func (r *logRequest) run(ctx context.Context, args []string) error {
	if !slices.Contains([]string{allNodeTypes, rayv1.NodeTypeHead, rayv1.NodeTypeWorker}, r.nodeType) {
		return fmt.Errorf("--node-type %q is unknown: use all, head or worker", r.nodeType)
	}
	if r.nodeType == allNodeTypes {
		r.nodeType = ""
	}

	// Which rights are needed depends on whether there is still a cluster.
	cluster, err := r.clusterOf(ctx, args[0])
	if isGone(err) && r.link == "" {
		named, _ := parseTarget(args[0])
		if found, err := r.downloadRecorded(ctx, args[0], named.name); found {
			return err
		}
	}
	if err != nil {
		return r.fallBackOnSavedLog(ctx, args[0], err)
	}
	if err := r.checkRights(ctx, args[0]); err != nil {
		return err
	}
	if r.link != "" {
		return r.printLink(cluster)
	}
	return r.downloadAll(ctx, args[0], cluster)
}

func (r *logRequest) checkRights(ctx context.Context, name string) error {
	if r.link != "" {
		return r.requireWithCluster(ctx, name)
	}
	return r.requireWithCluster(ctx, name, toListPods, toReadLogs)
}

// downloadAll goes on past a pod that fails. Without a head it starts with the history, whose files the pods' own then replace.
func (r *logRequest) downloadAll(ctx context.Context, name string, cluster *rayv1.RayCluster) error {
	pods, err := r.podsOf(ctx, cluster, r.nodeType)
	if err != nil {
		return err
	}
	var isRecorded bool
	var recordedErr error
	if r.history != nil && r.lacksHead(ctx, name) {
		isRecorded, recordedErr = r.downloadRecorded(ctx, name, cluster.Name)
	}
	if len(pods) == 0 && isRecorded {
		return recordedErr
	}
	if len(pods) == 0 {
		return fmt.Errorf("%s has no pods to take logs from", targetOf(cluster))
	}

	if err := r.require(ctx, cluster.Namespace, toExec); err != nil {
		r.outputOnly = true
		r.say("Ray's log directory is left out, because %v", err)
	}

	failures := []error{recordedErr}
	for i := range pods {
		pod := &pods[i]
		dir := filepath.Join(cmp.Or(r.dir, cluster.Name), pod.Name)
		if err := r.download(ctx, pod, dir); err != nil {
			failures = append(failures, fmt.Errorf("pod %s: %w", pod.Name, err))
			continue
		}
		r.print("%s", dir)
	}
	return errors.Join(failures...)
}

// fallBackOnSavedLog writes what the operator kept of a job whose cluster is gone. Otherwise it returns noCluster.
func (r *logRequest) fallBackOnSavedLog(ctx context.Context, name string, noCluster error) error {
	if apierrors.IsForbidden(noCluster) {
		noCluster = cmp.Or(r.checkRights(ctx, name), noCluster)
	}
	job, _ := parseTarget(name)
	if job.kind != rayv1.KindRayJob {
		return noCluster
	}
	text, err := r.savedLog(ctx, r.namespace(), job.name)
	if apierrors.IsForbidden(err) {
		toReadSavedLog := need{verb: "get", resource: "configmaps", name: desired.ResultName(job.name)}
		return errors.Join(noCluster, r.require(ctx, r.namespace(), toReadSavedLog))
	}
	if err != nil {
		return noCluster
	}

	dir := cmp.Or(r.dir, job.name)
	path := filepath.Join(dir, driverLogName)
	r.say("The job's cluster is gone, so there is only the end of its driver's log.")
	r.print("%s", path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

func (r *logRequest) printLink(cluster *rayv1.RayCluster) error {
	if r.link != "gke" {
		return fmt.Errorf("--link %q is unknown: use gke", r.link)
	}
	kubeconfig, err := r.flags.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return err
	}

	contextName := cmp.Or(*r.flags.Context, kubeconfig.CurrentContext)
	parts := strings.SplitN(contextName, "_", 4)
	if len(parts) < 4 || parts[0] != "gke" {
		return fmt.Errorf("the context %q is not named gke_PROJECT_LOCATION_CLUSTER, as gcloud names them", contextName)
	}
	project := parts[1]
	gkeCluster := parts[3]

	filters := []string{
		`resource.type="k8s_container"`,
		fmt.Sprintf(`resource.labels.cluster_name=%q`, gkeCluster),
		fmt.Sprintf(`resource.labels.namespace_name=%q`, cluster.Namespace),
		fmt.Sprintf(`labels."k8s-pod/ray_io/cluster"=%q`, cluster.Name),
	}
	if r.nodeType != "" {
		filters = append(filters, fmt.Sprintf(`labels."k8s-pod/ray_io/node-type"=%q`, r.nodeType))
	}
	query := url.PathEscape(strings.Join(filters, "\n"))
	r.print("https://console.cloud.google.com/logs/query;query=%s?project=%s", query, url.QueryEscape(project))
	return nil
}
