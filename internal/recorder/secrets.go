package recorder

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/mask"
	"github.com/heliostat/heliostat/internal/redact"
	"github.com/heliostat/heliostat/internal/usage"
)

const (
	// secretsRefresh is how soon the new value of a rotated Secret is masked.
	secretsRefresh = 5 * time.Minute
	// These bound what one run keeps in memory, and asks of the API server.
	maxSecretBytes = 1 << 20
	maxSecrets     = 100
)

// secrets has every value that the run's objects have had or named.
type secrets struct {
	variables map[mask.Variable]bool
	bytes     int
	own       *mask.Stream
	// ofJobs has the values that only Ray knows. It is nil until the first pull.
	ofJobs *mask.Stream

	// isComplete is false while a value may be missing. No log is stored meanwhile.
	isComplete   bool
	failingSince time.Time
	// from names the versions of the objects that were read, and at is when.
	from string
	at   time.Time
}

func (s *secrets) masks() []*mask.Stream {
	return slices.DeleteFunc([]*mask.Stream{s.own, s.ofJobs}, func(stream *mask.Stream) bool { return stream == nil })
}

func (s *secrets) hide(text string) string {
	if !s.isComplete {
		return "[not kept: the secret values to mask could not be read]"
	}
	for _, stream := range s.masks() {
		text = stream.Text(text)
	}
	return text
}

var (
	errSecretsTooLarge = errors.New("they take more than 1 MiB")
	errTooManySecrets  = errors.New("they are in more than 100 Secrets")
)

func (s *secrets) add(variables ...mask.Variable) error {
	for _, variable := range variables {
		if s.variables[variable] {
			continue
		}
		size := len(variable.Name) + len(variable.Value)
		if s.bytes+size > maxSecretBytes {
			return errSecretsTooLarge
		}
		s.bytes += size
		s.variables[variable] = true
	}
	return nil
}

func (s *secrets) list() []mask.Variable { return slices.Collect(maps.Keys(s.variables)) }

// learnSecrets reads the values anew if a spec has changed, something has started, or some time has passed.
func (r *run) learnSecrets(ctx context.Context, seen *sight) {
	objects := r.objectsAround(ctx, seen)
	from := latestStart(seen)
	for _, object := range objects {
		from += fmt.Sprint(object.GetUID(), object.GetGeneration(), " ")
	}
	s := &r.secrets
	lifetime := secretsRefresh
	if !s.isComplete {
		lifetime = retryDelay
	}
	if s.own != nil && from == s.from && seen.now.Sub(s.at) < lifetime {
		return
	}

	var failure error
	for _, object := range objects {
		failure = errors.Join(failure, r.learnFrom(ctx, object))
	}
	failure = errors.Join(failure, r.learnFromPool(ctx, seen.job))
	hadFailed := s.own != nil && !s.isComplete
	if failure != nil && !hadFailed {
		s.failingSince = seen.now
		slog.Warn("A run's secret values could not be read", "namespace", r.namespace, "name", r.name, "error", failure)
	}
	s.own = mask.NewStream(s.list())
	s.from = from
	s.at = seen.now
	s.isComplete = failure == nil

	r.draft.ClearCut("logs")
	if failure != nil {
		r.draft.SetCut("logs", "Nothing is pulled from Ray while the secret values to mask cannot be read: "+failure.Error()+".")
	}
}

// latestStart changes when a container or a job starts, which is when it gets its variables.
func latestStart(seen *sight) string {
	var started time.Time
	for _, pod := range seen.pods {
		for _, status := range pod.Status.ContainerStatuses {
			if running := status.State.Running; running != nil {
				started = latest(started, running.StartedAt.Time)
			}
		}
	}
	if seen.job == nil {
		return started.String()
	}
	return started.String() + string(seen.job.Status.JobDeploymentStatus)
}

// objectsAround gives the subject, the cluster that it runs on, and that cluster's RayService.
func (r *run) objectsAround(ctx context.Context, seen *sight) []client.Object {
	var objects []client.Object
	if r.object != nil {
		objects = append(objects, r.object)
	}
	if seen.cluster == nil {
		return objects
	}
	if seen.cluster.UID != r.uid {
		objects = append(objects, seen.cluster)
	}
	if parent := usage.Parent(seen.cluster, rayv1.KindRayService); parent != nil {
		service := &rayv1.RayService{}
		name := types.NamespacedName{Namespace: r.namespace, Name: parent.Name}
		if r.cached.Get(ctx, name, service, client.UnsafeDisableDeepCopy) == nil {
			objects = append(objects, service)
		}
	}
	return objects
}

func (r *run) learnFrom(ctx context.Context, object client.Object) error {
	redacted, err := redact.Object(object)
	if err != nil {
		return err
	}
	if err := r.secrets.add(redacted.Secrets...); err != nil {
		return err
	}
	return r.learnNamed(ctx, secretsNamedBy(object))
}

func (r *run) learnNamed(ctx context.Context, named secretKeys) error {
	if len(named) > maxSecrets {
		return errTooManySecrets
	}
	for name, keys := range named {
		secret := &corev1.Secret{}
		err := r.live.Get(ctx, types.NamespacedName{Namespace: r.namespace, Name: name}, secret)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		for key, value := range secret.Data {
			if !slices.Contains(keys, key) && !slices.Contains(keys, everyKey) {
				continue
			}
			if err := r.secrets.add(mask.Variable{Name: key, Value: string(value)}); err != nil {
				return err
			}
		}
	}
	return nil
}
