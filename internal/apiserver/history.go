package apiserver

import (
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/heliostat/heliostat/internal/historyapi"
	"github.com/heliostat/heliostat/internal/historyclient"
)

// history passes a route on to the recorder, with a ticket that it reads as the caller. No ticket outlasts its
// request here, so RBAC decides each time.
func (s *server) history(w http.ResponseWriter, request *http.Request, c *caller) error {
	query, err := url.ParseQuery(request.URL.RawQuery)
	if err != nil {
		return badRequest("the query is not valid: %v", err)
	}
	recorder, err := historyclient.NewForTransport(s.upstream, c.transport)
	if err != nil {
		return err
	}

	segments := strings.FieldsFunc(request.PathValue("route"), func(r rune) bool { return r == '/' })
	answer, err := recorder.Call(request.Context(), request.PathValue("namespace"), segments, query)
	if err != nil {
		return err
	}
	defer answer.Body.Close()

	setHistoryHeaders(w.Header(), answer)
	if _, err := io.Copy(impatientWriter{ResponseWriter: w, patience: s.patience}, answer.Body); err != nil {
		panic(http.ErrAbortHandler) // the caller must not take a part for the whole
	}
	return nil
}

// setHistoryHeaders lets no answer be rendered, whatever it says of itself: whoever may edit the ticket's Secret can
// have another Service answer.
func setHistoryHeaders(headers http.Header, answer *http.Response) {
	headers.Set("Content-Security-Policy", "default-src 'none'; sandbox")
	if answer.ContentLength >= 0 {
		headers.Set("Content-Length", strconv.FormatInt(answer.ContentLength, 10))
	}
	if answer.Header.Get(historyapi.SizeHeader) == "" {
		headers.Set("Content-Type", "application/json")
		return
	}

	headers.Set("Content-Type", "application/octet-stream")
	headers.Set("Content-Disposition", "attachment")
	headers.Set(historyapi.SizeHeader, answer.Header.Get(historyapi.SizeHeader))
	headers.Set(historyapi.OffsetHeader, answer.Header.Get(historyapi.OffsetHeader))
	headers.Set("Access-Control-Expose-Headers", historyapi.SizeHeader+", "+historyapi.OffsetHeader)
}
