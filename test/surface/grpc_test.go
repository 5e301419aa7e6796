package surface

import (
	"fmt"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/heliostat/heliostat/internal/apiv1"
)

// wireFormat has the v1 API's methods, and the number and type of each field.
func wireFormat(*testing.T) names {
	found := names{}
	for _, route := range apiv1.Routes() {
		method := route.Method
		found.Insert(fmt.Sprintf("%s(%s) %s", method.FullName(), method.Input().FullName(), method.Output().FullName()))
	}

	protoregistry.GlobalFiles.RangeFilesByPackage("proto", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Messages().Len() {
			addMessage(found, file.Messages().Get(i))
		}
		return true
	})
	return found
}

func addMessage(found names, message protoreflect.MessageDescriptor) {
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		found.Insert(fmt.Sprintf("%s = %d %s", field.FullName(), field.Number(), typeOfField(field)))
	}
	for i := range message.Enums().Len() {
		values := message.Enums().Get(i).Values()
		for j := range values.Len() {
			found.Insert(fmt.Sprintf("%s = %d", values.Get(j).FullName(), values.Get(j).Number()))
		}
	}
}

func typeOfField(field protoreflect.FieldDescriptor) string {
	prefix := ""
	if field.IsList() {
		prefix = "list of "
	}
	if field.IsMap() {
		prefix = "map of "
		field = field.MapValue()
	}

	if field.Message() != nil {
		return prefix + string(field.Message().FullName())
	}
	return prefix + field.Kind().String()
}
