package caching

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
)

// A page aims at pageBytes, by the size of the pods on the page before it.
const (
	pageBytes    = 2 << 20
	firstPageLen = 8
	longestPage  = 50
)

// inTrimmedPages lists pods a page at a time, and trims each page before it reads the next. Where the API server
// cannot stream a list, an informer would hold every pod whole before it trims the first.
func inTrimmedPages(source toolscache.ListerWatcherWithContext) toolscache.ListerWatcher {
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		// The API server ignores the limit if any version will do. The latest is never too old.
		options.ResourceVersion = ""
		options.ResourceVersionMatch = ""
		options.Limit = firstPageLen

		all := &corev1.PodList{}
		for {
			answer, err := source.ListWithContext(ctx, options)
			if err != nil {
				return nil, err
			}
			page := answer.(*corev1.PodList)
			largest := 1
			for i := range page.Items {
				largest = max(largest, page.Items[i].Size())
				all.Items = append(all.Items, *TrimPod(&page.Items[i]))
			}

			if page.Continue == "" {
				all.ResourceVersion = page.ResourceVersion
				return all, nil
			}
			options.Continue = page.Continue
			options.Limit = int64(min(max(pageBytes/largest, 1), longestPage))
		}
	}
	return &toolscache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: source.WatchWithContext}
}
