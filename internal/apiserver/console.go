package apiserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	rayv1 "github.com/heliostat/heliostat/api/v1"
	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/manifest"
	"github.com/heliostat/heliostat/internal/reasons"
)

// serveReasons gives the console the classes of reasons.
func serveReasons(w http.ResponseWriter, _ *http.Request) {
	serveModule(w, "classes", reasons.Classes())
}

// serveSettings tells the console what it cannot tell from its address: a shared one may be on 127.0.0.1 too.
func (s *server) serveSettings(w http.ResponseWriter, _ *http.Request) {
	serveModule(w, "settings", map[string]any{"secretInLink": s.SecretInLink, "ownerAnnotation": rayv1.AnnotationOwner})
}

// serveModule exports one value from a JavaScript module, which the console imports like any other.
func serveModule(w http.ResponseWriter, name string, value any) {
	literal, err := json.Marshal(value)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}

	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	_, _ = fmt.Fprintf(w, "export const %s = %s;\n", name, literal)
}

// whoAmI names the caller, and guesses a namespace that they may use.
func (s *server) whoAmI(w http.ResponseWriter, request *http.Request, c *caller) error {
	user, err := c.identify(request.Context())
	if err != nil {
		return err
	}

	namespace := s.Namespace
	account, isServiceAccount := strings.CutPrefix(user, "system:serviceaccount:")
	if isServiceAccount && namespace == "" {
		namespace, _, _ = strings.Cut(account, ":")
	}
	return reply(w, map[string]string{"user": user, "namespace": namespace})
}

func (s *server) diagnosis(w http.ResponseWriter, request *http.Request, c *caller) error {
	object := manifest.New(kindsByPlural[request.PathValue("plural")].Kind)
	if object == nil {
		return apierrors.NewNotFound(schema.GroupResource{Resource: "kinds"}, request.PathValue("plural"))
	}
	if err := c.Get(request.Context(), keyOf(request), object); err != nil {
		return err
	}

	examiner := doctor.Doctor{Client: c, Log: doctor.LogsOf(c.core), Reach: s.reachAs(c), Answers: s.answers}
	return reply(w, examiner.Examine(request.Context(), object))
}
