package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/userenv"
)

// progressDeadlineSeconds has the operator give up a new cluster whose code does not start, and so free its resources.
const progressDeadlineSeconds = 3600

// codeRollouts are the values of --rollout.
var codeRollouts = map[string]string{
	"new-cluster": rayv1.CodeRolloutNewCluster,
	"in-place":    rayv1.CodeRolloutInPlace,
}

// deployment is one `serve deploy`.
type deployment struct {
	serviceChange
	source     serveSource
	shape      clusterShape
	shapeFlags *pflag.FlagSet
	team       teamOptions
	env        environment
	unset      []string
	rollout    string

	// stored is set once the code has been stored, so that another try does not say so again.
	stored bool
}

func (a *app) serveCommand() *cobra.Command {
	return parentCommand("serve", "Run Serve applications", a.deployCommand(), a.rollbackCommand())
}

func (a *app) deployCommand() *cobra.Command {
	d := &deployment{
		serviceChange: serviceChange{app: a, outcome: "updated"},
		shapeFlags:    pflag.NewFlagSet("", pflag.ContinueOnError),
	}
	command := &cobra.Command{
		Use:   "deploy NAME (MODULE:APP [KEY=VALUE...] | CONFIG.yaml)",
		Short: "Make or update a service from local code",
		Long: "Make or update a RayService from local code, and wait until the new version serves.\n" +
			"An update changes only what you give. Each KEY=VALUE is an argument for the application's builder, " +
			"and KEY- removes one.",
		Example: "  kubectl ray serve deploy greeter app:greeter --replicas Greeter=2\n" +
			"  kubectl ray serve deploy shop serve.yaml --worker-gpu 1",
		RunE: func(command *cobra.Command, args []string) error { return d.run(command.Context(), args) },
	}

	flags := command.Flags()
	d.shape.bind(d.shapeFlags)
	flags.AddFlagSet(d.shapeFlags)
	d.source.bind(flags)
	d.team.bind(flags)
	d.team.bindQueue(flags)
	d.env.bind(flags)
	d.bind(flags)
	flags.StringArrayVar(&d.unset, "unset-env", nil, "A variable of an earlier deploy to remove. It can be repeated.")
	flags.StringVar(&d.rollout, "rollout", "",
		"How changed code goes live, from now on: new-cluster (the default), or in-place, which is quicker and can drop requests.")
	command.MarkFlagsMutuallyExclusive(serveEnvFlags...)
	return command
}

func (d *deployment) run(ctx context.Context, args []string) error {
	if err := d.readInput(args); err != nil {
		return err
	}
	if err := d.checkRights(ctx); err != nil {
		return err
	}

	var service *rayv1.RayService
	isRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err := retry.OnError(retry.DefaultBackoff, isRace, func() error {
		var err error
		service, err = d.deployOnce(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return d.follow(ctx, service)
}

func (d *deployment) readInput(args []string) error {
	if len(args) < 2 {
		return errors.New("give the service's name and what to serve, as in `serve deploy greeter app:greeter`")
	}
	if err := d.setName(args[0]); err != nil {
		return err
	}
	if _, known := codeRollouts[d.rollout]; !known && d.rollout != "" {
		return fmt.Errorf("--rollout %q is unknown: use new-cluster or in-place", d.rollout)
	}
	d.shape.forgetUnsetFlags(d.shapeFlags)

	if err := d.readEnvironment(&d.env); err != nil {
		return err
	}
	if at := slices.IndexFunc(d.unset, d.env.Sets); at >= 0 {
		return fmt.Errorf("--unset-env %s names a variable that another flag sets: leave one of them out", d.unset[at])
	}
	if err := d.readSource(&d.source, args[1], args[2:]); err != nil {
		return err
	}
	return d.env.Hide(d.source.hidden)
}

func (d *deployment) checkRights(ctx context.Context) error {
	if d.dryRun {
		return nil
	}
	if err := d.connect(); err != nil {
		return err
	}
	needs := []need{d.target.need("get"), onKind("create", rayv1.KindRayService), d.target.need("patch")}
	return d.require(ctx, d.namespace(), append(needs, toStore...)...)
}

// deployOnce fails with a conflict if somebody has written the service since it was read.
func (d *deployment) deployOnce(ctx context.Context) (*rayv1.RayService, error) {
	current, err := d.findService(ctx)
	if err != nil {
		return nil, err
	}
	next, err := d.serviceWithCluster(ctx, current)
	if err != nil {
		return nil, err
	}
	d.setRollout(next)

	d.envIsKept = userenv.HasStored(&next.Spec.RayClusterConfig)
	replaced := func(variable string) bool { return d.env.Sets(variable) || slices.Contains(d.unset, variable) }
	code, err := d.writeServeConfig(&d.source, next, replaced)
	if err != nil {
		return nil, err
	}

	if err := d.env.Hide(d.source.credentials); err != nil {
		return nil, err
	}
	variables, err := d.env.UpdateCluster(ctx, d.storeIn(next.Namespace), &next.Spec.RayClusterConfig, d.unset)
	if err != nil {
		return nil, err
	}
	env := &environment{Env: variables}

	if err := errors.Join(code.checkSize(), d.check(current, next)); err != nil {
		return nil, err
	}

	if d.dryRun {
		d.sayNotStored(code)
		d.sayEnvNotStored(env)
		return next, d.printService(next)
	}
	if err := d.store(ctx, next, code, env); err != nil {
		return nil, err
	}
	return next, d.write(ctx, current, next)
}

// findService is nil if there is no such service, or if a dry run cannot tell.
func (d *deployment) findService(ctx context.Context) (*rayv1.RayService, error) {
	if d.dryRun && !d.knowsOfKubernetes() {
		return nil, nil
	}
	if d.dryRun {
		d.limitDryRun()
	}

	current, err := d.readService(ctx)
	_, refused := errors.AsType[*unchangeableError](err)
	if d.dryRun && !refused && client.IgnoreNotFound(err) != nil {
		d.say("Warning: the manifest is that of a new service, since %s could not be read: %v", d.target, err)
		return nil, nil //nolint:nilerr // A dry run works without Kubernetes.
	}
	return current, client.IgnoreNotFound(err)
}

// serviceWithCluster is a new service, or a copy of the current one with only the given cluster flags applied.
func (d *deployment) serviceWithCluster(ctx context.Context, current *rayv1.RayService) (*rayv1.RayService, error) {
	readTeam := d.readTeam
	if d.dryRun {
		readTeam = d.readTeamIfReachable
	}
	defaults, err := readTeam(ctx, d.namespace(), d.team)
	if err != nil {
		return nil, err
	}
	spec, err := d.specOf(&d.shape, defaults)
	if err != nil {
		return nil, err
	}
	if current == nil {
		return d.newService(spec, defaults), nil
	}

	next := current.DeepCopy()
	d.team.labelWithQueue(&next.ObjectMeta)
	return next, reshape(next, &d.shape, spec, d.shapeFlags)
}

func (d *deployment) newService(spec *rayv1.RayClusterSpec, defaults *team) *rayv1.RayService {
	// A service takes the defaults of a cluster, but is never idle.
	cluster := &rayv1.RayCluster{
		ObjectMeta: metav1.ObjectMeta{
			Name:        d.target.name,
			Namespace:   d.namespace(),
			Labels:      d.shape.Labels,
			Annotations: d.shape.Annotations,
		},
		Spec: *spec,
	}
	d.team.labelWithQueue(&cluster.ObjectMeta)
	defaults.IdleTimeoutSeconds = 0
	d.env.override(defaults)
	defaults.fillIn(cluster)
	fillInMaxReplicas(&cluster.Spec)

	service := &rayv1.RayService{
		ObjectMeta: *cluster.ObjectMeta.DeepCopy(),
		Spec: rayv1.RayServiceSpec{
			RayClusterConfig: cluster.Spec,
			UpgradeStrategy:  &rayv1.RayServiceUpgradeStrategy{ProgressDeadlineSeconds: new(int32(progressDeadlineSeconds))},
		},
	}
	d.sayWhatWasUsed(defaults.used)
	d.warnIfNotQueued(defaults.Queue, service, service.Labels)
	return service
}

// setRollout keeps the choice of an earlier deploy.
func (d *deployment) setRollout(service *rayv1.RayService) {
	switch {
	case d.rollout != "":
		metav1.SetMetaDataAnnotation(&service.ObjectMeta, rayv1.AnnotationCodeRollout, codeRollouts[d.rollout])
	case service.Annotations[rayv1.AnnotationCodeRollout] == "":
		metav1.SetMetaDataAnnotation(&service.ObjectMeta, rayv1.AnnotationCodeRollout, rayv1.CodeRolloutNewCluster)
	}
}

// store runs for an unchanged service too, which puts back code that has gone missing.
func (d *deployment) store(ctx context.Context, service *rayv1.RayService, code localCode, env *environment) error {
	if err := d.storeEnvironment(ctx, service.Namespace, env, &service.Spec.RayClusterConfig); err != nil {
		return err
	}
	if d.stored {
		return nil
	}
	d.stored = true
	return d.storeCode(ctx, service.Namespace, code)
}
