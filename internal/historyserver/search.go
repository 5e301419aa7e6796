package historyserver

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
)

const maxMatches = 1000

func (s *server) search(ctx context.Context, w http.ResponseWriter, c call) error {
	p := parameters{Values: c.query}
	text := p.text("text")
	limit := p.count("limit", defaultLimit)
	if text == "" || strings.Contains(text, "\n") {
		p.refuse("text must be what to search for, on one line")
	}
	if limit < 1 || limit > maxMatches {
		p.refuse("limit must be from 1 to %d", maxMatches)
	}
	if p.err != nil {
		return p.err
	}

	leave, err := s.searches.enter(ctx, c.key.Namespace)
	if err != nil {
		return err
	}
	defer leave()
	file, err := s.findFile(ctx, c)
	if err != nil {
		return err
	}

	lines := newFinder(ctx, text, int(limit))
	if err := file.copy(ctx, lines, 0, file.Size); err != nil {
		return err
	}
	body, err := json.Marshal(lines.finish())
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, body)
	return nil
}
