package convert

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/heliostat/heliostat/internal/apiv1/pb"
	"github.com/heliostat/heliostat/internal/computetemplate"
)

// TemplateObject makes a compute template. Unlike other messages, this one may leave its namespace out.
func TemplateObject(message *pb.ComputeTemplate, namespace string) (*computetemplate.Template, error) {
	b := &builder{Inputs: Inputs{Namespace: namespace}}
	path := field.NewPath("compute_template")
	if message == nil {
		b.refuse(path, "is missing: send the template")
		return nil, b.fault
	}

	b.name(path.Child("name"), message.Name)
	b.check(path.Child("name"), message.Name, content.IsLabelValue)
	if message.Namespace != "" {
		b.namespace(path.Child("namespace"), message.Namespace)
	}
	if message.Cpu == 0 {
		b.refuse(path.Child("cpu"), "is 0: use 1 or more")
	}
	if message.Memory == 0 {
		b.refuse(path.Child("memory"), "is 0: use 1 or more")
	}
	b.oneOf(path.Child("memory_unit"), message.MemoryUnit, computetemplate.MemoryUnits...)
	if message.Gpu > 0 && message.GpuAccelerator != "" {
		b.check(path.Child("gpu_accelerator"), message.GpuAccelerator, content.IsLabelKey)
	}
	for _, name := range sortedKeys(message.ExtendedResources) {
		b.check(path.Child("extended_resources"), name, content.IsLabelKey)
	}

	template := &computetemplate.Template{
		Name:              message.Name,
		Namespace:         namespace,
		CPU:               message.Cpu,
		Memory:            message.Memory,
		MemoryUnit:        message.MemoryUnit,
		GPU:               message.Gpu,
		GPUAccelerator:    message.GpuAccelerator,
		ExtendedResources: message.ExtendedResources,
	}
	for _, toleration := range message.Tolerations {
		template.Tolerations = append(template.Tolerations, tolerationObject(toleration))
	}
	return template, b.fault
}

func tolerationObject(message *pb.PodToleration) corev1.Toleration {
	toleration := corev1.Toleration{
		Key:      message.Key,
		Operator: corev1.TolerationOperator(message.Operator),
		Value:    message.Value,
		Effect:   corev1.TaintEffect(message.Effect),
	}
	if message.TolerationSeconds != nil {
		toleration.TolerationSeconds = new(int64(*message.TolerationSeconds))
	}
	return toleration
}

// TemplateMessage describes a compute template.
func TemplateMessage(template *computetemplate.Template) *pb.ComputeTemplate {
	message := &pb.ComputeTemplate{
		Name:              template.Name,
		Namespace:         template.Namespace,
		Cpu:               template.CPU,
		Memory:            template.Memory,
		MemoryUnit:        template.Unit(),
		Gpu:               template.GPU,
		GpuAccelerator:    template.GPUAccelerator,
		ExtendedResources: template.ExtendedResources,
	}
	for _, toleration := range template.Tolerations {
		message.Tolerations = append(message.Tolerations, tolerationMessage(toleration))
	}
	return message
}

func tolerationMessage(toleration corev1.Toleration) *pb.PodToleration {
	message := &pb.PodToleration{
		Key:      toleration.Key,
		Operator: string(toleration.Operator),
		Value:    toleration.Value,
		Effect:   string(toleration.Effect),
	}
	if toleration.TolerationSeconds != nil {
		message.TolerationSeconds = new(int32(min(*toleration.TolerationSeconds, math.MaxInt32)))
	}
	return message
}

// TemplateNames lists the template of each group, with the head's first.
func TemplateNames(spec *pb.ClusterSpec) []string {
	names := []string{spec.GetHeadGroupSpec().GetComputeTemplate()}
	for _, worker := range spec.GetWorkerGroupSpec() {
		names = append(names, worker.GetComputeTemplate())
	}
	return names
}

// template is an empty one after a fault.
func (b *builder) template(path *field.Path, name string) *computetemplate.Template {
	b.require(path, name, "name a compute template")
	template := b.Templates[name]
	if template == nil {
		b.refuse(path, "there is no compute template %s in the namespace %s: create it first", quote(name), b.Namespace)
		return &computetemplate.Template{}
	}
	return template
}

// resources makes requests that equal the limits, and leaves out counts of 0.
func (b *builder) resources(path *field.Path, template *computetemplate.Template) corev1.ResourceRequirements {
	counted := *template
	counted.ExtendedResources = maps.Clone(template.ExtendedResources)
	maps.DeleteFunc(counted.ExtendedResources, func(_ string, count uint32) bool { return count == 0 })

	amounts := corev1.ResourceList{}
	for name, text := range counted.Resources() {
		amounts[corev1.ResourceName(name)] = b.quantity(path, text)
	}
	return guaranteed(amounts)
}

func guaranteed(amounts corev1.ResourceList) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: amounts, Limits: amounts.DeepCopy()}
}

// podTolerations gives an operator or effect that is absent or unknown the meaning that it has in the v1 API.
func podTolerations(template *computetemplate.Template) []corev1.Toleration {
	tolerations := slices.Clone(template.Tolerations)
	for i := range tolerations {
		toleration := &tolerations[i]
		if toleration.Operator != corev1.TolerationOpExists {
			toleration.Operator = corev1.TolerationOpEqual
		}
		if toleration.Effect != corev1.TaintEffectNoSchedule && toleration.Effect != corev1.TaintEffectNoExecute {
			toleration.Effect = corev1.TaintEffectPreferNoSchedule
		}
	}
	return tolerations
}
