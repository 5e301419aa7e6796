package main

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/heliostat/heliostat/internal/historypull"
	"github.com/heliostat/heliostat/internal/historystore"
)

const (
	day = 24 * time.Hour
	// mostDays keeps the age within what a duration can hold.
	mostDays = 36500

	// smallestSize catches a number that lacks its unit.
	smallestSize = 1 << 20
)

type settings struct {
	storage        string
	service        string
	address        string
	metricsAddress string
	watchNamespace string

	maxDays int
	maxSize size

	logBudget    size
	outputBudget size
}

// addFlags leaves --kubeconfig to controller-runtime, which adds it.
func (s *settings) addFlags(flags *flag.FlagSet) {
	flags.StringVar(&s.storage, "storage", "",
		"Where records are kept: file:///DIRECTORY, s3://BUCKET, gs://BUCKET or azblob://CONTAINER.")
	flags.StringVar(&s.service, "service", "", "The Service by which clients reach this process, as NAMESPACE/NAME.")
	flags.StringVar(&s.address, "address", ":8443", "The address on which records are served, over HTTPS.")
	flags.StringVar(&s.metricsAddress, "metrics-address", ":8080", "The address of /metrics, /healthz and /readyz.")
	flags.StringVar(&s.watchNamespace, "watch-namespace", "", "Comma-separated namespaces to record. Empty means all.")
	flags.IntVar(&s.maxDays, "max-days", 30, "How many days a record is kept after its run has ended. 0 means for ever.")

	budgets := historypull.DefaultBudgets()
	s.maxSize = 15 << 30
	s.logBudget = size(budgets.LogBytes)
	s.outputBudget = size(budgets.OutputBytes)
	flags.Var(&s.maxSize, "max-size", "The `size` of all records, past which old ones are deleted. 0 means no limit.")
	flags.Var(&s.logBudget, "log-budget", "The `size` that one attempt's logs may have.")
	flags.Var(&s.outputBudget, "output-budget", "The `size` that one attempt's output may have.")
}

func (s *settings) serviceName() types.NamespacedName {
	namespace, name, _ := strings.Cut(s.service, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

func (s *settings) check() error {
	switch {
	case s.serviceName().Namespace == "" || s.serviceName().Name == "":
		return fmt.Errorf("--service is %q: write NAMESPACE/NAME", s.service)
	case s.maxDays < 0 || s.maxDays > mostDays:
		return fmt.Errorf("--max-days must be at most %d, and not negative: write 0 to keep records for ever", mostDays)
	case s.logBudget == 0:
		return errors.New("--log-budget must not be 0: write 1Mi or more")
	case s.outputBudget == 0:
		return errors.New("--output-budget must not be 0: write 1Mi or more")
	}
	return nil
}

func (s *settings) limits() historystore.Limits {
	return historystore.Limits{MaxAge: time.Duration(s.maxDays) * day, MaxSize: int64(s.maxSize)}
}

func (s *settings) budgets() historypull.Budgets {
	return historypull.Budgets{LogBytes: int64(s.logBudget), OutputBytes: int64(s.outputBudget)}
}

func (s *settings) namespaces() []string {
	return strings.Fields(strings.ReplaceAll(s.watchNamespace, ",", " "))
}

// size is a flag for a number of bytes, written as a quantity of Kubernetes.
type size int64

func (s *size) String() string { return resource.NewQuantity(int64(*s), resource.BinarySI).String() }

func (s *size) Set(text string) error {
	quantity, err := resource.ParseQuantity(text)
	if err != nil {
		return errors.New("it is not a quantity: write 256Mi or 10Gi")
	}
	if !quantity.IsZero() && quantity.Value() < smallestSize {
		return errors.New("it is less than 1Mi: write it with a unit, as 256Mi or 10Gi")
	}
	*s = size(quantity.Value())
	return nil
}
