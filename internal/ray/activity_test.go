package ray

import (
	"cmp"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// answers are a head's. One that is left out is that of an idle cluster.
type answers struct{ components, jobs, actors, serve string }

func (a answers) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	byPath := map[string]string{
		"/api/component_activities": cmp.Or(a.components, `{"driver": {"is_active": "INACTIVE"}}`),
		"/api/jobs/":                cmp.Or(a.jobs, `[]`),
		"/api/v0/actors":            cmp.Or(a.actors, `{"result": true}`),
		"/api/serve/applications/":  cmp.Or(a.serve, `{}`),
	}
	_, _ = io.WriteString(w, byPath[request.URL.Path])
}

func oneActor(fields string) string {
	return `{"result": true, "data": {"result": {"num_filtered": 1, "result": [{` + fields + `}]}}}`
}

func TestActivity(t *testing.T) {
	tests := map[string]struct {
		answers answers
		want    Activity
	}{
		"never used": {},
		"the latest end counts": {
			answers: answers{
				components: `{"driver": {"is_active": "INACTIVE", "last_activity_at": 100}}`,
				jobs:       `[{"type": "SUBMISSION", "status": "FAILED", "end_time": 200000}, {"end_time": 150000}]`,
			},
			want: Activity{LastEnd: time.Unix(200, 0)},
		},
		"driver": {
			answers: answers{components: `{"driver": {"is_active": "ACTIVE"}}`},
			want:    Activity{Busy: "a driver is connected"},
		},
		"hook": {
			answers: answers{components: `{"driver": {"is_active": "ERROR"}, "mine": {"is_active": "ACTIVE"}}`},
			want:    Activity{Busy: "the activity hook reports use"},
		},
		"broken hook": {
			answers: answers{components: `{"driver": {"is_active": "INACTIVE"}, "mine": {"is_active": "ERROR"}}`},
			want:    Activity{Failure: "the dashboard cannot tell whether a driver is connected"},
		},
		"no word of drivers": {
			answers: answers{components: `{}`},
			want:    Activity{Failure: "the dashboard cannot tell whether a driver is connected"},
		},
		"pending job": {
			answers: answers{jobs: `[{"type": "SUBMISSION", "status": "PENDING"}]`},
			want:    Activity{Busy: "a job is running"},
		},
		"jobs are not a list": {
			answers: answers{jobs: `{}`},
			want:    Activity{Failure: "the dashboard's answer is not a list of jobs"},
		},
		"list of jobs cut short": {
			answers: answers{jobs: `[{"status": "FAILED"}`},
			want:    Activity{Failure: "unexpected EOF"},
		},
		"user's actor": {
			answers: answers{actors: oneActor(`"class_name": "Counter"`)},
			want:    Activity{Busy: "an actor is alive"},
		},
		"library's actor":    {answers: answers{actors: oneActor(`"class_name": "_StatsActor"`)}},
		"internal actor":     {answers: answers{actors: oneActor(`"ray_namespace": "_ray_internal_dashboard"`)}},
		"router's actor":     {answers: answers{actors: oneActor(`"ray_namespace": "serve::app::llm"`)}},
		"collective's actor": {answers: answers{actors: oneActor(`"class_name": "Info", "name": "info_default"`)}},
		"user's Info": {
			answers: answers{actors: oneActor(`"class_name": "Info"`)},
			want:    Activity{Busy: "an actor is alive"},
		},
		"more actors than listed": {
			answers: answers{actors: `{"result": true, "data": {"result": {"num_filtered": 9000}}}`},
			want:    Activity{Busy: "an actor is alive"},
		},
		"actors unknown": {
			answers: answers{actors: `{"result": false}`},
			want:    Activity{Failure: "the dashboard cannot list the actors"},
		},
		"empty Serve": {answers: answers{actors: oneActor(`"ray_namespace": "serve"`)}},
		"Serve application": {
			answers: answers{actors: oneActor(`"ray_namespace": "serve"`), serve: `{"applications": {"a": {}}}`},
			want:    Activity{Busy: "a Serve application is deployed"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			got := clientOf(test.answers).Activity(t.Context())
			assert.NotZero(t, got.Asked)
			got.Asked = time.Time{}
			assert.Equal(t, test.want, got)
		})
	}
}
