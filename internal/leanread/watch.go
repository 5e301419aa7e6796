package leanread

import (
	"context"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// Format reads watches of one kind in one encoding.
type Format struct {
	mediaType  string
	newDecoder func(body io.ReadCloser) watch.Decoder
}

// Source has a source's watches read by a Format.
func Source(source toolscache.ListerWatcherWithContext, format Format) toolscache.ListerWatcher {
	startWatch := func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		var body io.ReadCloser
		takeBody := func(response *http.Response) error {
			body = response.Body
			response.Body = http.NoBody
			return nil
		}
		usual, err := source.WatchWithContext(interceptor{mediaType: format.mediaType, intercept: takeBody}.addTo(ctx), options)
		if body == nil {
			return usual, err
		}
		if err != nil {
			_ = body.Close()
			return nil, err
		}

		usual.Stop()
		reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
		return watch.NewStreamWatcherWithLogger(klog.FromContext(ctx), format.newDecoder(body), reporter), nil
	}
	return &toolscache.ListWatch{ListWithContextFunc: source.ListWithContext, WatchFuncWithContext: startWatch}
}
