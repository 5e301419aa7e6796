package apiserver

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

const pageSize = "500"

// sendExisting opens a watch as Kubernetes does, with an ADDED event for each object that there is.
func (r *relay) sendExisting(ctx context.Context) error {
	query := maps.Clone(r.query)
	query.Del("watch")
	query.Del("allowWatchBookmarks")
	query.Set("limit", pageSize)

	for {
		page, err := r.sendPage(ctx, query)
		if err != nil {
			return err
		}
		if page.Continue == "" {
			r.version = page.ResourceVersion
			return nil
		}

		query.Set("continue", page.Continue)
		query.Del("resourceVersion")
	}
}

// sendPage decodes one object at a time, so that hundreds of watchers do not hold a page each.
func (r *relay) sendPage(ctx context.Context, query url.Values) (*metav1.ListMeta, error) {
	response, err := r.get(ctx, query)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	list := json.NewDecoder(response.Body)
	if _, err := list.Token(); err != nil { // {
		return nil, err
	}
	page := &metav1.ListMeta{}
	for list.More() {
		key, err := list.Token()
		if err != nil {
			return nil, err
		}

		switch key {
		case "items":
			err = r.sendItems(list)
		case "metadata":
			err = list.Decode(page)
		default:
			err = list.Decode(&json.RawMessage{})
		}
		if err != nil {
			return nil, err
		}
	}
	_, err = list.Token() // }
	return page, err
}

func (r *relay) sendItems(list *json.Decoder) error {
	if _, err := list.Token(); err != nil { // [
		return err
	}
	for list.More() {
		added := event{Type: watch.Added}
		if err := list.Decode(&added.Object); err != nil {
			return err
		}
		if err := r.out.send(added); err != nil {
			return err
		}
	}
	_, err := list.Token() // ]
	return err
}
