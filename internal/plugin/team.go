package plugin

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/rayspec"
	"github.com/heliostat/heliostat/internal/teamdefaults"
)

const (
	queueFlag = "queue"
	// dryRunPatience is how long --dry-run waits for a Kubernetes that it can do without.
	dryRunPatience = 3 * time.Second
)

// teamOptions are the flags that change the team's defaults for one command. They also work beside a file.
type teamOptions struct {
	flags      *pflag.FlagSet
	noDefaults bool
	noVolumes  bool
	queue      string
}

func (o *teamOptions) bind(flags *pflag.FlagSet) {
	o.flags = flags
	flags.BoolVar(&o.noDefaults, "no-defaults", false, "Ignore the team's defaults, in the ConfigMap ray-defaults.")
	flags.BoolVar(&o.noVolumes, "no-default-volumes", false, "Leave out the volumes in the team's defaults.")
}

func (o *teamOptions) bindQueue(flags *pflag.FlagSet) {
	flags.StringVar(&o.queue, queueFlag, "", `Kueue's queue to wait in, or "" for none. The default is the team's.`)
}

func (o *teamOptions) labelWithQueue(meta *metav1.ObjectMeta) {
	switch {
	case o.queue != "":
		metav1.SetMetaDataLabel(meta, rayspec.KueueQueueLabel, o.queue)
	case o.flags.Changed(queueFlag):
		delete(meta.Labels, rayspec.KueueQueueLabel)
	}
}

// team is a namespace's defaults as one command uses them. The command clears each default that its flags turn off.
type team struct {
	teamdefaults.Defaults
	// exists tells a namespace with no defaults from one whose defaults are empty.
	exists bool
	used   teamdefaults.Used
}

// readTeam gives empty defaults if the namespace has none.
func (a *app) readTeam(ctx context.Context, namespace string, options teamOptions) (*team, error) {
	if options.noDefaults || !a.knowsOfKubernetes() {
		return &team{}, nil
	}
	if err := a.connect(); err != nil {
		return nil, err
	}
	defaults, warnings, err := teamdefaults.Read(ctx, a.client, namespace)
	if err != nil {
		return nil, err
	}
	if defaults == nil {
		return &team{}, nil
	}
	for _, warning := range warnings {
		a.say("Warning: %s", warning)
	}

	if options.noVolumes {
		defaults.Volumes = nil
	}
	if options.flags.Changed(queueFlag) {
		defaults.Queue = ""
	}
	return &team{Defaults: *defaults, exists: true}, nil
}

// readTeamIfReachable is for --dry-run, which works with no Kubernetes.
func (a *app) readTeamIfReachable(ctx context.Context, namespace string, options teamOptions) (*team, error) {
	a.flags.WrapConfigFn = func(connection *rest.Config) *rest.Config {
		connection.Timeout = cmp.Or(connection.Timeout, dryRunPatience)
		return connection
	}

	found, err := a.readTeam(ctx, namespace, options)
	if _, malformed := errors.AsType[*teamdefaults.MalformedError](err); err == nil || malformed {
		return found, err
	}
	a.say("Warning: the manifest lacks any defaults of the team's, since Kubernetes was not reached: %v", err)
	return &team{}, nil
}

func (t *team) fillIn(object client.Object) {
	if t.exists {
		t.used = append(t.used, t.Apply(object)...)
	}
}

func (a *app) sayWhatWasUsed(used teamdefaults.Used) {
	if len(used) > 0 {
		a.say("Using the team's defaults: %s (--no-defaults ignores them)", strings.Join(used, ", "))
	}
}

// warnIfNotQueued is for an object with clusters of its own. The labels are those that Kueue would see.
func (a *app) warnIfNotQueued(teamQueue string, object client.Object, labels map[string]string) {
	if _, queued := labels[rayspec.KueueQueueLabel]; teamQueue != "" && !queued {
		a.say("Warning: %s is not in the team's queue %s, because Kueue takes neither the autoscaler "+
			"nor a job that keeps its cluster", targetOf(object), teamQueue)
	}
}
