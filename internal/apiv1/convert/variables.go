package convert

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/heliostat/heliostat/internal/apiv1/pb"
)

// Answers leave out the variables that this API or the operator sets.
var (
	hiddenOnHead   = []string{"MY_POD_IP", "RAY_CLUSTER_NAME", "RAY_PORT", "RAY_ADDRESS", "RAY_USAGE_STATS_KUBERAY_IN_USE"}
	hiddenOnWorker = slices.Concat(hiddenOnHead, namesOf(workerVariables()), []string{"FQ_RAY_IP", "RAY_IP", "REDIS_PASSWORD"})
)

func headVariables() []corev1.EnvVar {
	return []corev1.EnvVar{{Name: "MY_POD_IP", ValueFrom: fromField("status.podIP")}}
}

func workerVariables() []corev1.EnvVar {
	return []corev1.EnvVar{
		{Name: "RAY_DISABLE_DOCKER_CPU_WARNING", Value: "1"},
		{Name: "TYPE", Value: "worker"},
		{Name: "CPU_REQUEST", ValueFrom: fromResource(workerContainer, "requests.cpu")},
		{Name: "CPU_LIMITS", ValueFrom: fromResource(workerContainer, "limits.cpu")},
		{Name: "MEMORY_REQUESTS", ValueFrom: fromResource(workerContainer, "requests.memory")},
		{Name: "MEMORY_LIMITS", ValueFrom: fromResource(workerContainer, "limits.memory")},
		{Name: "MY_POD_NAME", ValueFrom: fromField("metadata.name")},
		{Name: "MY_POD_IP", ValueFrom: fromField("status.podIP")},
	}
}

func namesOf(variables []corev1.EnvVar) []string {
	var names []string
	for _, variable := range variables {
		names = append(names, variable.Name)
	}
	return names
}

func fromField(path string) *corev1.EnvVarSource {
	return &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}
}

func fromResource(container, resource string) *corev1.EnvVarSource {
	return &corev1.EnvVarSource{ResourceFieldRef: &corev1.ResourceFieldSelector{ContainerName: container, Resource: resource}}
}

func (b *builder) variables(path *field.Path, message *pb.EnvironmentVariables) []corev1.EnvVar {
	variables := b.plainVariables(path, message)
	for _, name := range sortedKeys(message.GetValuesFrom()) {
		b.check(path.Child("valuesFrom"), name, validation.IsRelaxedEnvVarName)
		source := b.variableSource(path.Child("valuesFrom").Key(name), message.ValuesFrom[name])
		variables = append(variables, corev1.EnvVar{Name: name, ValueFrom: source})
	}
	return variables
}

func (b *builder) plainVariables(path *field.Path, message *pb.EnvironmentVariables) []corev1.EnvVar {
	var variables []corev1.EnvVar
	for _, name := range sortedKeys(message.GetValues()) {
		b.check(path.Child("values"), name, validation.IsRelaxedEnvVarName)
		variables = append(variables, corev1.EnvVar{Name: name, Value: message.Values[name]})
	}
	return variables
}

func (b *builder) variableSource(path *field.Path, message *pb.EnvValueFrom) *corev1.EnvVarSource {
	b.enum(path.Child("source"), message.GetSource())
	b.require(path.Child("key"), message.GetKey(), "name the key, resource or field that has the value")

	switch message.GetSource() {
	case pb.EnvValueFrom_FIELD:
		return fromField(message.GetKey())
	case pb.EnvValueFrom_RESOURCEFIELD:
		return fromResource(message.GetName(), message.GetKey())
	case pb.EnvValueFrom_SECRET:
		selector := &corev1.SecretKeySelector{LocalObjectReference: b.reference(path, message), Key: message.GetKey()}
		return &corev1.EnvVarSource{SecretKeyRef: selector}
	default:
		selector := &corev1.ConfigMapKeySelector{LocalObjectReference: b.reference(path, message), Key: message.GetKey()}
		return &corev1.EnvVarSource{ConfigMapKeyRef: selector}
	}
}

func (b *builder) reference(path *field.Path, message *pb.EnvValueFrom) corev1.LocalObjectReference {
	b.require(path.Child("name"), message.GetName(), "name the ConfigMap or Secret")
	return corev1.LocalObjectReference{Name: message.GetName()}
}

// variablesMessage is nil if there is nothing to show. Of two variables with one name, the later counts, as in a pod.
func variablesMessage(variables []corev1.EnvVar, hidden []string) *pb.EnvironmentVariables {
	message := &pb.EnvironmentVariables{Values: map[string]string{}, ValuesFrom: map[string]*pb.EnvValueFrom{}}
	for _, variable := range variables {
		if slices.Contains(hidden, variable.Name) {
			continue
		}

		delete(message.Values, variable.Name)
		delete(message.ValuesFrom, variable.Name)
		if variable.ValueFrom == nil {
			message.Values[variable.Name] = variable.Value
		} else if source := sourceMessage(variable.ValueFrom); source != nil {
			message.ValuesFrom[variable.Name] = source
		}
	}

	if len(message.Values)+len(message.ValuesFrom) == 0 {
		return nil
	}
	return message
}

// sourceMessage is nil for a source that the API cannot express.
func sourceMessage(source *corev1.EnvVarSource) *pb.EnvValueFrom {
	if from := source.ConfigMapKeyRef; from != nil {
		return &pb.EnvValueFrom{Source: pb.EnvValueFrom_CONFIGMAP, Name: from.Name, Key: from.Key}
	}
	if from := source.SecretKeyRef; from != nil {
		return &pb.EnvValueFrom{Source: pb.EnvValueFrom_SECRET, Name: from.Name, Key: from.Key}
	}
	if from := source.ResourceFieldRef; from != nil {
		return &pb.EnvValueFrom{Source: pb.EnvValueFrom_RESOURCEFIELD, Name: from.ContainerName, Key: from.Resource}
	}
	if from := source.FieldRef; from != nil {
		return &pb.EnvValueFrom{Source: pb.EnvValueFrom_FIELD, Key: from.FieldPath}
	}
	return nil
}
