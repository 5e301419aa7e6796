package plugin

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
)

func (a *app) logCommand() *cobra.Command {
	var dir, nodeType, link string
	command := &cobra.Command{Use: "log [TYPE/]NAME", Aliases: []string{"logs"}, Short: "Download each pod's output and Ray's log directory", Args: cobra.ExactArgs(1),
		ValidArgsFunction: a.completeTargets,
		RunE: a.connected(func(ctx context.Context, args []string) error {
			if !slices.Contains([]string{"all", rayv1.NodeTypeHead, rayv1.NodeTypeWorker}, nodeType) {
				return fmt.Errorf("--node-type %q is unknown: use all, head or worker", nodeType)
			}
			cluster, err := a.clusterOf(ctx, args[0])
			if err != nil {
				return a.savedLog(ctx, args[0], dir, err)
			}
			if nodeType = strings.TrimPrefix(nodeType, "all"); link != "" {
				return a.printLogLink(link, cluster, nodeType)
			}
			pods, err := a.podsOf(ctx, cluster, nodeType)
			if err == nil && len(pods) == 0 {
				return fmt.Errorf("%s has no such pod", targetOf(cluster))
			}
			for i := range pods {
				into := filepath.Join(cmp.Or(dir, cluster.Name), pods[i].Name)
				if failed := a.download(ctx, &pods[i], into); failed != nil {
					err = errors.Join(err, fmt.Errorf("pod %s: %w", pods[i].Name, failed))
				} else {
					a.print("%s", into)
				}
			}
			return err
		})}
	flags := command.Flags()
	flags.StringVar(&dir, "out-dir", "", "Where to put them. The default is a directory named like the cluster.")
	flags.StringVar(&nodeType, "node-type", "all", "all, head or worker.")
	flags.StringVar(&link, "link", "", "Print a link to the logs instead: gke.")
	return command
}

// savedLog falls back on what the operator kept of a job whose cluster is gone.
func (a *app) savedLog(ctx context.Context, name, dir string, noCluster error) error {
	t, _ := parseTarget(name)
	result := &corev1.ConfigMap{}
	if t.kind != rayv1.KindRayJob || a.client.Get(ctx, client.ObjectKey{Namespace: a.namespace(""), Name: t.name + "-result"}, result) != nil {
		return noCluster
	}
	dir = cmp.Or(dir, t.name)
	a.say("The job's cluster is gone, so there is only the end of its driver's log.")
	a.print("%s", filepath.Join(dir, "driver.log"))
	return errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "driver.log"), []byte(result.Data["log"]), 0o644))
}

func (a *app) printLogLink(provider string, cluster *rayv1.RayCluster, nodeType string) error {
	if provider != "gke" {
		return fmt.Errorf("--link %q is unknown: use gke", provider)
	}
	kubeconfig, err := a.flags.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return err
	}
	name := cmp.Or(*a.flags.Context, kubeconfig.CurrentContext)
	parts := strings.SplitN(name, "_", 4)
	if len(parts) < 4 || parts[0] != "gke" {
		return fmt.Errorf("the context %q is not named gke_PROJECT_LOCATION_CLUSTER, as gcloud names them", name)
	}
	query := fmt.Sprintf("resource.type=\"k8s_container\"\nresource.labels.cluster_name=%q\nresource.labels.namespace_name=%q\nlabels.\"k8s-pod/ray_io/cluster\"=%q", parts[3], cluster.Namespace, cluster.Name)
	if nodeType != "" {
		query += fmt.Sprintf("\nlabels.\"k8s-pod/ray_io/node-type\"=%q", nodeType)
	}
	a.print("https://console.cloud.google.com/logs/query;query=%s?project=%s", url.PathEscape(query), url.QueryEscape(parts[1]))
	return nil
}

// download writes through a root, so that no name in the pod's archive can reach outside the directory.
func (a *app) download(ctx context.Context, pod *corev1.Pod, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	ray, running := pod.Spec.Containers[0].Name, false
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		name := status.Name
		if name == ray {
			name, running = "stdout", status.State.Running != nil
		}
		if status.State.Waiting == nil {
			err = errors.Join(err, a.saveOutput(ctx, pod, corev1.PodLogOptions{Container: status.Name}, root, name+".log"))
		}
		if status.LastTerminationState.Terminated != nil {
			err = errors.Join(err, a.saveOutput(ctx, pod, corev1.PodLogOptions{Container: status.Name, Previous: true}, root, name+".previous.log"))
		}
	}
	if running {
		return errors.Join(err, a.saveRayLogs(ctx, pod, root))
	}
	return err
}

func save(root *os.Root, name string, contents io.Reader) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	return errors.Join(err, file.Close())
}

func (a *app) saveOutput(ctx context.Context, pod *corev1.Pod, options corev1.PodLogOptions, root *os.Root, name string) error {
	stream, err := a.core.Pods(pod.Namespace).GetLogs(pod.Name, &options).Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	return save(root, name, stream)
}

func (a *app) saveRayLogs(ctx context.Context, pod *corev1.Pod, root *os.Root) error {
	// tar ends with 1 if a log grows while it is read.
	const script = `cd "${RAY_TMPDIR:-/tmp}/ray/session_latest/logs" 2>/dev/null || exit 0; tar -cf - . || [ $? = 1 ]`
	address := a.core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").VersionedParams(
		&corev1.PodExecOptions{Container: pod.Spec.Containers[0].Name, Command: []string{"sh", "-c", script}, Stdout: true}, clientscheme.ParameterCodec).URL()
	modern, modernErr := remotecommand.NewWebSocketExecutor(a.connection, http.MethodGet, address.String())
	old, oldErr := remotecommand.NewSPDYExecutor(a.connection, http.MethodPost, address)
	executor, err := remotecommand.NewFallbackExecutor(modern, old, shouldFallBack)
	if err = errors.Join(modernErr, oldErr, err); err != nil {
		return err
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		_ = writer.CloseWithError(executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: writer}))
	}()
	return unpack(reader, root)
}

func unpack(archive io.Reader, root *os.Root) error {
	for files := tar.NewReader(archive); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil && header.Typeflag == tar.TypeReg {
			err = save(root, header.Name, files)
		}
		if err != nil {
			return err
		}
	}
}
