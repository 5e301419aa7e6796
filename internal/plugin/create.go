package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/validate"
)

const (
	pollInterval = 500 * time.Millisecond
	// operatorPatience is how long an object may have no status before that is said.
	operatorPatience = 10 * time.Second
)

// open reads a file, or with "-" standard input.
func (a *app) open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(a.In), nil
	}
	return os.Open(path)
}

func (a *app) readText(path string) ([]byte, error) {
	file, err := a.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(manifest.Text(file))
}

// check runs the operator's validator before anything is sent.
func (a *app) check(object client.Object) error {
	verdict := validate.Object(object, defaults)
	for _, warning := range verdict.Warnings {
		a.say("Warning: %s", validate.Findings{warning})
	}
	if len(verdict.Faults) > 0 {
		return errors.New(verdict.Faults.String())
	}
	return nil
}

func (a *app) printYAML(object client.Object) error {
	return printers.NewTypeSetter(a.scheme).ToPrinter(&printers.YAMLPrinter{}).PrintObj(object, a.Out)
}

// changedAmong names the first of a set's flags that was given, or is empty.
func changedAmong(flags *pflag.FlagSet) (name string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = cmp.Or(name, "--"+flag.Name)
		}
	})
	return name
}

func (a *app) createClusterCommand() *cobra.Command {
	var shape clusterShape
	var file string
	var dryRun, await bool
	var timeout time.Duration
	shapeFlags := pflag.NewFlagSet("", pflag.ContinueOnError)
	command := &cobra.Command{Use: "cluster NAME", Short: "Create a cluster", Args: cobra.MaximumNArgs(1),
		Example: "  kubectl ray create cluster dev --tls --auth --worker-replicas 2 --wait",
		RunE: func(command *cobra.Command, args []string) error {
			if flag := changedAmong(shapeFlags); file != "" && flag != "" {
				return fmt.Errorf("%s cannot be used with --file: put it in the file", flag)
			} else if file != "" {
				text, err := a.readText(file)
				if shape = (clusterShape{}); err != nil {
					return err
				} else if err := yaml.UnmarshalStrict(text, &shape); err != nil {
					return fmt.Errorf("%s: %w", file, err)
				}
			}
			spec, err := shape.spec()
			if err != nil {
				return err
			}
			cluster := &rayv1.RayCluster{Spec: spec, ObjectMeta: metav1.ObjectMeta{
				Name: cmp.Or(strings.Join(args, ""), shape.Name), Namespace: a.namespace(shape.Namespace), Labels: shape.Labels, Annotations: shape.Annotations,
			}}
			if err := a.check(cluster); err != nil {
				return err
			} else if dryRun {
				return a.printYAML(cluster)
			}
			if err := a.create(command.Context(), cluster); err != nil {
				return err
			}
			if a.print("%s created", targetOf(cluster)); !await {
				return nil
			}
			return a.await(command.Context(), cluster, timeout, func() (metav1.Condition, bool) {
				return conditionOf(cluster.Status.Conditions, rayv1.ConditionReady), meta.IsStatusConditionTrue(cluster.Status.Conditions, rayv1.ConditionProvisioned)
			})
		}}
	shape.bind(shapeFlags)
	flags := command.Flags()
	flags.AddFlagSet(shapeFlags)
	flags.StringVar(&file, "file", "", "A YAML file whose keys follow these flags' names.")
	flags.BoolVar(&dryRun, "dry-run", false, "Print the manifest, and create nothing.")
	flags.BoolVar(&await, "wait", false, "Wait until all pods are ready.")
	flags.DurationVar(&timeout, "timeout", 5*time.Minute, "How long to wait.")
	return command
}

func (a *app) create(ctx context.Context, object client.Object) error {
	if err := a.connect(); err != nil {
		return err
	}
	return a.client.Create(ctx, object, client.FieldValidation(metav1.FieldValidationStrict))
}

// await reads an object again and again until it is done, and says what it is waiting for. A timeout of 0 is none.
func (a *app) await(ctx context.Context, object client.Object, timeout time.Duration, progress func() (why metav1.Condition, done bool)) error {
	var last metav1.Condition
	began := time.Now()
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		fresh, why, done := manifest.New(targetOf(object).kind), last, false
		if err := a.client.Get(ctx, client.ObjectKeyFromObject(object), fresh); err == nil {
			replace(object, fresh)
			why, done = progress()
		} else if client.IgnoreNotFound(err) == nil {
			return false, err
		} else {
			why = metav1.Condition{Reason: "Unreachable", Message: err.Error()}
		}
		if why.Reason == "" && time.Since(began) > operatorPatience {
			why = metav1.Condition{Reason: "NoOperator", Message: "no operator has looked at " + targetOf(object).String()}
		}
		if !done && why.Message != "" && why.Reason != last.Reason {
			a.say("Waiting: %s", why.Message)
			last = why
		}
		if !done && timeout > 0 && time.Since(began) > timeout {
			return false, fmt.Errorf("%s is not ready after %s: see `kubectl ray doctor %[1]s`", targetOf(object), timeout)
		}
		return done, nil
	})
}

// editCluster patches only what edit has changed, and starts again if someone else got in between.
func (a *app) editCluster(ctx context.Context, name string, edit func(*rayv1.RayCluster) error) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		cluster, err := a.clusterOf(ctx, name)
		if err != nil {
			return err
		} else if cluster.DecodeError != "" {
			return a.check(cluster)
		}
		before := cluster.DeepCopy()
		if err := edit(cluster); err != nil {
			return err
		}
		known := validate.Cluster(before, defaults).Faults
		if faults := slices.DeleteFunc(validate.Cluster(cluster, defaults).Faults, func(f validate.Finding) bool { return slices.Contains(known, f) }); len(faults) > 0 {
			return errors.New(faults.String())
		}
		return a.client.Patch(ctx, cluster, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
}

func (a *app) createGroupCommand() *cobra.Command {
	var shape clusterShape
	var workers groupShape
	var name string
	command := &cobra.Command{Use: "workergroup GROUP", Short: "Add a worker group to a cluster", Args: cobra.ExactArgs(1),
		RunE: a.connected(func(ctx context.Context, args []string) error {
			workers.Name = args[0]
			err := a.editCluster(ctx, name, func(cluster *rayv1.RayCluster) error {
				// A worker with another Ray than its head's cannot join.
				head := rayspec.Head(&cluster.Spec)
				if shape.RayVersion == "" && shape.Image == "" {
					shape.Image = head.RayContainer().Image
				}
				group, err := shape.workerGroup(workers)
				group.Template.Spec.ImagePullSecrets = head.Template.Spec.ImagePullSecrets
				cluster.Spec.WorkerGroupSpecs = append(cluster.Spec.WorkerGroupSpecs, group)
				return err
			})
			if err == nil {
				a.print("worker group %s added to %s", args[0], name)
			}
			return err
		})}
	flags := command.Flags()
	shape.bindImage(flags, "the head's image")
	workers.bind(flags, "worker")
	workers.MinReplicas, workers.MaxReplicas = flags.Int32("worker-min-replicas", 1, "The least replicas."), flags.Int32("worker-max-replicas", 10, "The most replicas.")
	a.clusterFlag(command, &name, "The cluster to add it to.")
	_ = command.MarkFlagRequired("ray-cluster")
	return command
}

// replace overwrites an object whole. Reading into it would keep fields that have since been removed.
func replace(object, with client.Object) {
	reflect.ValueOf(object).Elem().Set(reflect.ValueOf(with).Elem())
}
