package teamdefaults

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

// hugeExponent finds a quantity such as 1e999999999, which would take minutes to parse.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

// faults collects what is wrong, so that one correction can mend it all.
type faults []string

func (f *faults) add(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

func (d *Defaults) check() error {
	var found faults
	found.names(d)
	found.size("head", d.Head)
	found.size("worker", d.Worker)
	found.seconds("idleTimeoutSeconds", d.IdleTimeoutSeconds)
	found.seconds("ttlSecondsAfterFinished", ptr.Deref(d.TTLSecondsAfterFinished, 0))
	found.seconds("activeDeadlineSeconds", d.ActiveDeadlineSeconds)
	for i, volume := range d.Volumes {
		found.volume(fmt.Sprintf("volumes[%d]", i), volume, d.Volumes[:i])
	}

	if len(found) == 0 {
		return nil
	}
	return errors.New(strings.Join(found, "; "))
}

func (f *faults) names(d *Defaults) {
	if !isOneWord(d.Image) {
		f.add("image %q is not an image's name: write it as in rayproject/ray:2.54.0", d.Image)
	}
	if !isOneWord(d.RayVersion) {
		f.add("rayVersion %q is not a version: write it as in 2.54.0", d.RayVersion)
	}
	if d.ServiceAccount != "" && len(validation.IsDNS1123Subdomain(d.ServiceAccount)) > 0 {
		f.add("serviceAccount %q is not a valid name: use a-z and 0-9, with '-' or '.' between them", d.ServiceAccount)
	}
	if len(validation.IsValidLabelValue(d.Queue)) > 0 {
		f.add("queue %q is not a valid name: use at most 63 characters of a-z, 0-9, '-' and '.'", d.Queue)
	}
}

// isOneWord also refuses the curly quotes and invisible characters that come with pasted text.
func isOneWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII })
}

func (f *faults) size(field string, size Size) {
	if _, valid := size.CPU.quantity(); !valid {
		f.add("%s.cpu %q is not a valid quantity: write it as in 2 or 500m", field, size.CPU)
	}
	if _, valid := size.Memory.quantity(); !valid {
		f.add("%s.memory %q is not a valid quantity: write it as in 4Gi", field, size.Memory)
	}
	if gpus, valid := size.GPU.quantity(); !valid || gpus.MilliValue()%1000 != 0 {
		f.add("%s.gpu %q is not a whole number: write it as in 1", field, size.GPU)
	}
}

// quantity is zero for an empty amount.
func (a Amount) quantity() (quantity resource.Quantity, valid bool) {
	if a == "" {
		return resource.Quantity{}, true
	}
	if hugeExponent.MatchString(string(a)) {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(string(a))
	return quantity, err == nil && quantity.Sign() >= 0
}

func (f *faults) seconds(field string, seconds int32) {
	if seconds < 0 {
		f.add("%s is negative: use 0 or more", field)
	}
}

func (f *faults) volume(field string, volume Volume, earlier []Volume) {
	if len(validation.IsDNS1123Label(volume.Name)) > 0 {
		f.add("%s.name %q is not a valid name: use at most 63 characters of a-z, 0-9 and '-'", field, volume.Name)
	}
	if !path.IsAbs(volume.MountPath) {
		f.add("%s.mountPath %q is not an absolute path: write it as in /data", field, volume.MountPath)
	}
	// Kubernetes would take a misspelt source for an emptyDir.
	if countSources(volume.Source) != 1 {
		f.add("%s.source needs one kind of volume: write it as in {persistentVolumeClaim: {claimName: data}}", field)
	}

	clashes := func(other Volume) bool {
		return other.Name == volume.Name || samePath(other.MountPath, volume.MountPath)
	}
	if slices.ContainsFunc(earlier, clashes) {
		f.add("%s has the name or mountPath of an earlier volume: give it its own", field)
	}
}

func samePath(a, b string) bool { return path.Clean(a) == path.Clean(b) }

func countSources(source corev1.VolumeSource) int {
	count := 0
	for _, kind := range reflect.ValueOf(source).Fields() {
		if !kind.IsZero() {
			count++
		}
	}
	return count
}
