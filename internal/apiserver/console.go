package apiserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/reasons"
)

var kindsByPlural = map[string]string{
	"rayclusters": rayv1.KindRayCluster,
	"rayjobs":     rayv1.KindRayJob,
	"rayservices": rayv1.KindRayService,
	"raycronjobs": rayv1.KindRayCronJob,
}

// serveReasons gives the console the classes of reasons, as a JavaScript module that it imports like any other.
func serveReasons(w http.ResponseWriter, _ *http.Request) {
	classes, err := json.Marshal(reasons.Classes())
	if err != nil {
		fail(w, err)
		return
	}

	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	_, _ = fmt.Fprintf(w, "export const classes = %s;\n", classes)
}

// whoAmI names the caller, and guesses a namespace that they may use.
func (s *server) whoAmI(w http.ResponseWriter, request *http.Request, c *caller) error {
	review := &authenticationv1.SelfSubjectReview{}
	if err := c.Create(request.Context(), review); err != nil {
		return err
	}

	user := review.Status.UserInfo.Username
	namespace := s.Namespace
	account, isServiceAccount := strings.CutPrefix(user, "system:serviceaccount:")
	if isServiceAccount && namespace == "" {
		namespace, _, _ = strings.Cut(account, ":")
	}
	return reply(w, map[string]string{"user": user, "namespace": namespace})
}

func diagnosis(w http.ResponseWriter, request *http.Request, c *caller) error {
	object := manifest.New(kindsByPlural[request.PathValue("plural")])
	if object == nil {
		return apierrors.NewNotFound(schema.GroupResource{Resource: "kinds"}, request.PathValue("plural"))
	}
	if err := c.Get(request.Context(), keyOf(request), object); err != nil {
		return err
	}

	examiner := doctor.Doctor{Client: c, Log: doctor.LogsOf(c.core)}
	return reply(w, examiner.Examine(request.Context(), object))
}
