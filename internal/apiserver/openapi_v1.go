package apiserver

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/heliostat/heliostat/internal/apiv1"
)

var (
	v1Refusal = node{"type": "object", "properties": node{"code": anyCount, "message": anyText}}

	// scalarSchemas has protobuf's JSON for the kinds of field that the v1 API uses.
	scalarSchemas = map[protoreflect.Kind]node{
		protoreflect.StringKind: anyText,
		protoreflect.BoolKind:   {"type": "boolean"},
		protoreflect.Int32Kind:  {"type": "integer", "format": "int32"},
		protoreflect.Uint32Kind: anyCount,
		protoreflect.Int64Kind:  {"type": "string", "format": "int64"},
		protoreflect.Uint64Kind: {"type": "string", "format": "uint64"},
		protoreflect.FloatKind:  {"type": "number", "format": "float"},
	}
)

// v1Schemas holds the document's schemas by name, and adds those of the v1 API's messages as they are met.
type v1Schemas node

func (schemas v1Schemas) operations() []operation {
	var operations []operation
	for _, route := range apiv1.Routes() {
		name := fmt.Sprintf("%s_%s", route.Method.Parent().Name(), route.Method.Name())
		op := operation{
			method:  route.Verb,
			path:    route.Path,
			id:      name,
			summary: "Call the v1 API's " + string(route.Method.FullName()),
			answer:  schemas.message(route.Method.Output()),
			refusal: v1Refusal,
		}
		if route.Body != nil {
			op.body = schemas.message(route.Body.Message())
		}

		fields := route.Method.Input().Fields()
		for i := range fields.Len() {
			field := fields.Get(i)
			if field != route.Body && !strings.Contains(route.Path, "{"+string(field.Name())+"}") {
				op.queries = append(op.queries, field.JSONName())
			}
		}
		operations = append(operations, op)
	}
	return operations
}

func (schemas v1Schemas) message(message protoreflect.MessageDescriptor) node {
	// The prefix keeps RayJob and RayService apart from the kinds of those names.
	name := "v1." + string(message.Name())
	switch message.FullName() {
	case "google.protobuf.Timestamp":
		return node{"type": "string", "format": "date-time"}
	case "google.protobuf.Empty":
		return anyObject
	case "proto.ComputeTemplate":
		name = "ComputeTemplate" // generated clients have had it under this name
	}

	properties := node{}
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		properties[field.JSONName()] = schemas.field(field)
	}
	schemas[name] = node{"type": "object", "properties": properties}
	return named(name)
}

func (schemas v1Schemas) field(field protoreflect.FieldDescriptor) node {
	switch {
	case field.IsMap():
		return node{"type": "object", "additionalProperties": schemas.value(field.MapValue())}
	case field.IsList():
		return node{"type": "array", "items": schemas.value(field)}
	default:
		return schemas.value(field)
	}
}

func (schemas v1Schemas) value(field protoreflect.FieldDescriptor) node {
	switch field.Kind() {
	case protoreflect.MessageKind:
		return schemas.message(field.Message())
	case protoreflect.EnumKind:
		return enumSchema(field.Enum().Values())
	default:
		return scalarSchemas[field.Kind()]
	}
}

func enumSchema(values protoreflect.EnumValueDescriptors) node {
	var numbers []protoreflect.EnumNumber
	var meanings []string
	for i := range values.Len() {
		numbers = append(numbers, values.Get(i).Number())
		meanings = append(meanings, fmt.Sprintf("%d is %s", values.Get(i).Number(), values.Get(i).Name()))
	}
	return node{"type": "integer", "enum": numbers, "description": strings.Join(meanings, ", ") + ". A request may use the name."}
}
