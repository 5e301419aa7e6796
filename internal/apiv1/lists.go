package apiv1

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/heliostat/heliostat/internal/apiv1/convert"
)

const (
	// chunk is the most objects that are asked of Kubernetes at once.
	chunk = 100
	// answerCost is the memory that a byte of an answer takes: as a message, in the gateway's copy, and as JSON.
	answerCost = 8
)

var managed = client.MatchingLabels{convert.ManagedByLabel: convert.ManagedBy}

// page is the part of a list that a request asks for.
type page struct {
	// namespace is nil for every namespace.
	namespace *string
	// limit is 0 for everything.
	limit int64
	token string
	// limitField and tokenField are what the request calls those two.
	limitField string
	tokenField string
}

// pageOf reads a request for clusters or jobs.
func pageOf(namespace *string, request interface {
	GetLimit() int64
	GetContinue() string
},
) page {
	return page{
		namespace:  namespace,
		limit:      request.GetLimit(),
		token:      request.GetContinue(),
		limitField: "limit",
		tokenField: "continue",
	}
}

// listing is one walk through the objects of a kind.
type listing struct {
	caller   *Caller
	empty    client.ObjectList
	selector client.ListOption
	visit    func(runtime.Object) error
	visited  int64
}

// list visits each object on a page, and gives the token of the next one. That is empty after the last page.
func list[Object runtime.Object](
	ctx context.Context, wanted page, empty client.ObjectList, selector client.ListOption, visit func(Object) error,
) (string, error) {
	l := &listing{
		caller:   callerOf(ctx),
		empty:    empty,
		selector: selector,
		visit:    func(object runtime.Object) error { return visit(object.(Object)) },
	}

	switch {
	case wanted.limit < 0:
		return "", &convert.Fault{Field: wanted.limitField, Message: "is negative: use 0 for everything"}
	case wanted.namespace != nil:
		if err := l.caller.checkNamespace(*wanted.namespace); err != nil {
			return "", err
		}
		return l.inNamespace(ctx, *wanted.namespace, wanted)
	case len(l.caller.Namespaces) == 0:
		return l.inNamespace(ctx, metav1.NamespaceAll, wanted)
	default:
		return l.inEachNamespace(ctx, wanted)
	}
}

// inEachNamespace is for a caller who is confined to some. Its tokens are a namespace, a colon and Kubernetes' token.
func (l *listing) inEachNamespace(ctx context.Context, wanted page) (string, error) {
	namespaces := l.caller.Namespaces
	if wanted.token != "" {
		namespace, token, _ := strings.Cut(wanted.token, ":")
		start := slices.Index(namespaces, namespace)
		if start < 0 {
			return "", wanted.badToken()
		}
		namespaces = namespaces[start:]
		wanted.token = token
	}

	for _, namespace := range namespaces {
		if l.isFull(wanted) {
			return namespace + ":", nil
		}
		next, err := l.inNamespace(ctx, namespace, wanted)
		if err != nil {
			return "", err
		}
		if next != "" {
			return namespace + ":" + next, nil
		}
		wanted.token = ""
	}
	return "", nil
}

func (l *listing) inNamespace(ctx context.Context, namespace string, wanted page) (string, error) {
	for {
		limit := int64(chunk)
		if wanted.limit > 0 {
			limit = min(limit, wanted.limit-l.visited)
		}

		objects := l.empty.DeepCopyObject().(client.ObjectList)
		err := l.caller.List(ctx, objects, l.selector, client.InNamespace(namespace), client.Limit(limit), client.Continue(wanted.token))
		if err != nil {
			return "", wanted.explain(err)
		}
		if err := meta.EachListItem(objects, l.visit); err != nil {
			return "", err
		}

		l.visited += int64(meta.LenList(objects))
		wanted.token = objects.GetContinue()
		if wanted.token == "" || l.isFull(wanted) {
			return wanted.token, nil
		}
	}
}

func (l *listing) isFull(wanted page) bool { return wanted.limit > 0 && l.visited >= wanted.limit }

func (p page) explain(err error) error {
	switch {
	case apierrors.IsResourceExpired(err):
		return status.Errorf(codes.OutOfRange, "%s: has expired: start again without it", p.tokenField)
	case apierrors.IsBadRequest(err) && p.token != "":
		return p.badToken()
	default:
		return err
	}
}

func (p page) badToken() error {
	return &convert.Fault{Field: p.tokenField, Message: "is not a token of this list: pass on the previous page's, or start without one"}
}

// keep adds a message to an answer's list, within the caller's share of memory.
func keep[Message proto.Message](ctx context.Context, messages *[]Message, message Message) error {
	*messages = append(*messages, message)
	return callerOf(ctx).reserveForAnswer(answerCost * proto.Size(message))
}

func (c *Caller) reserveForAnswer(bytes int) error {
	if c.Reserve(int64(bytes)) != nil {
		return status.Error(codes.ResourceExhausted,
			"the answer does not fit your share of the server's memory: ask for less, or make fewer calls at a time")
	}
	return nil
}
