package ray

import (
	"cmp"
	"context"

	"github.com/heliostat/heliostat/internal/jsonstream"
)

const (
	// declarative leaves out the applications that were started from Python.
	declarative = "?api_type=declarative"
	defaultApp  = "default"

	// So many bytes are kept of each end of a message. The end of a traceback names the error.
	messageStart = 1500
	messageEnd   = 2500
	// wordEnds is the same for a word of Ray's, such as a status.
	wordEnds = 16
)

// Application is Ray's status of a Serve application.
type Application struct {
	Status      string
	Message     string
	Deployments map[string]Deployment
}

// Deployment is Ray's status of a Serve deployment.
type Deployment struct {
	Status  string
	Message string
	// Wanted and Running count replicas.
	Wanted  int
	Running int
}

// ServeQuery says how much to keep of Serve's answer.
type ServeQuery struct {
	// Room is about how many bytes the applications may take in a status. Zero means MostRoom.
	Room int
	// WithConfig asks for ServeState.PackedConfig.
	WithConfig bool
}

// ServeState is a summary of Serve's description of itself. Its size does not depend on the answer's.
type ServeState struct {
	Capacity      *float64
	ProxyLocation string
	// Applications has as many as there is room for. Whatever the room, it has the first by name of those that have
	// failed, of those that deploy, of those that run, of the rest, and in each case of those that lack replicas.
	Applications map[string]Application
	Omitted      Omitted
	// Fingerprint changes with the applications' configs and with the capacity.
	Fingerprint string
	// PackedConfig would deploy what Serve runs. It is empty if that is nothing.
	PackedConfig string

	// AnswerSize is how many bytes were read, and ListSize the room that all applications would take.
	AnswerSize int
	ListSize   int

	// configsDigest is empty if no application has a config.
	configsDigest string
}

// Omitted counts what was left out of a ServeState for lack of room.
type Omitted struct {
	Applications int
	Deployments  int
	// Messages are those of listed applications and deployments. clip.Gap stands for each.
	Messages int
	// Config tells that the config was asked for, and is too large to store.
	Config bool
}

// ServeState asks Serve to describe the applications that were deployed by a config. The state is never nil.
func (c Client) ServeState(ctx context.Context, query ServeQuery) (*ServeState, error) {
	state := &ServeState{}
	err := c.get(ctx, servePath+declarative, asJSON(maxLongAnswer, func(a *answer) error {
		room := cmp.Or(query.Room, MostRoom)
		r := &serveReader{answer: a, room: room, applications: shortlist{room: room}}
		err := r.read(state, query)
		state.AnswerSize = a.Size()
		return err
	}))
	return state, err
}

type serveReader struct {
	*answer
	room         int
	applications shortlist
	configs      serveConfigs
	// all counts every application and deployment, and allSize is the room that they would take.
	all     Omitted
	allSize int
}

func (r *serveReader) read(state *ServeState, query ServeQuery) error {
	err := r.Fields(jsonstream.Fields{
		"target_capacity": &state.Capacity,
		"proxy_location":  r.Text(&state.ProxyLocation, wordEnds, wordEnds),
		"http_options":    r.configs.into(&r.configs.httpOptions, r.answer),
		"grpc_options":    r.configs.into(&r.configs.grpcOptions, r.answer),
		"applications":    func() error { return r.Members(r.readApplication) },
	})
	if err != nil {
		return err
	}

	r.list(state)
	r.configs.summarize(state, query)
	return nil
}

func (r *serveReader) readApplication(name string) error {
	app := entry{name: cmp.Or(name, defaultApp)}
	config := namedConfig{name: name}
	var source string
	deployments := shortlist{room: r.room}
	readDeployment := func(name string) error { return r.readDeployment(name, &deployments) }

	err := r.Fields(jsonstream.Fields{
		"status":              r.Text(&app.status, wordEnds, wordEnds),
		"message":             r.Text(&app.message, messageStart, messageEnd),
		"source":              &source,
		"deployed_app_config": r.configs.into(&config.json, r.answer),
		"deployments":         func() error { return r.Members(readDeployment) },
	})
	if err != nil || source == "imperative" { // an older Ray ignores the filter
		return err
	}

	app.deployments = deployments.trimmed()
	app.rank = rankOfApplication(app)
	r.applications.add(app)
	r.configs.add(config)
	r.all.Applications++
	r.all.Deployments += deployments.added
	r.allSize += app.ownSize() + deployments.addedSize
	return r.keep(app.ownSize())
}

func (r *serveReader) readDeployment(name string, list *shortlist) error {
	deployment := entry{name: name}
	var state string
	replica := jsonstream.Fields{"state": &state}
	countReplica := func() error {
		state = ""
		err := r.Fields(replica)
		if state == "RUNNING" {
			deployment.running++
		}
		return err
	}

	err := r.Fields(jsonstream.Fields{
		"status":              r.Text(&deployment.status, wordEnds, wordEnds),
		"message":             r.Text(&deployment.message, messageStart, messageEnd),
		"target_num_replicas": &deployment.wanted,
		"replicas":            func() error { return r.Items(countReplica) },
	})
	if err != nil {
		return err
	}
	deployment.rank = rankOfDeployment(deployment)
	list.add(deployment)
	return r.keep(deployment.ownSize())
}

// list puts the applications that there is room for into the state, and counts the rest.
func (r *serveReader) list(state *ServeState) {
	state.ListSize = r.allSize
	state.Omitted = r.all
	state.Applications = map[string]Application{}
	for _, app := range r.applications.trimmed() {
		deployments := map[string]Deployment{}
		for _, d := range app.deployments {
			deployments[d.name] = Deployment{Status: d.status, Message: d.message, Wanted: d.wanted, Running: d.running}
		}
		state.Applications[app.name] = Application{Status: app.status, Message: app.message, Deployments: deployments}

		state.Omitted.Applications--
		state.Omitted.Deployments -= len(app.deployments)
		state.Omitted.Messages += app.omittedMessages()
	}
}
