package simulation

import (
	"context"
	"net/http"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/test/driver"
)

// userClient is a scenario's way to the store. It meets no fault, and polls without parsing the same JSON again.
type userClient struct {
	client.Client
	store *store
}

func newUserClient(s *store) userClient {
	serve := func(request *http.Request) (*http.Response, error) { return s.serve(request, noLag), nil }
	return userClient{Client: must(driver.NewClient(connect(serve))), store: s}
}

func (c userClient) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	goType := reflect.TypeOf(into).Elem()
	o, err := c.store.get(goType.Name(), key.Name)
	if err != nil {
		return err
	}
	copied := o.as(goType).(runtime.Object).DeepCopyObject()
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(copied).Elem())
	return nil
}

func (c userClient) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	pods, isPods := into.(*corev1.PodList)
	selector := new(client.ListOptions).ApplyOptions(options).LabelSelector
	if !isPods || selector == nil {
		return c.Client.List(ctx, into, options...)
	}

	found, _ := c.store.list("Pod", selector)
	pods.Items = nil
	for _, o := range found {
		pods.Items = append(pods.Items, *typed[corev1.Pod](o).DeepCopy())
	}
	return nil
}
