package apiserver

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	yamltree "go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// Parsed, a body of tiny values takes a hundred times its size, so the memory for that is reserved first.
const (
	// copiesOfText counts the parsed strings, and the encoder's growing buffer.
	copiesOfText = 4
	// The bytes that a parser needs for each value, as BenchmarkDenseBodies shows.
	jsonValueCost = 160
	yamlValueCost = 512
	// messageCost is for a value in a request of the v1 API, whose largest messages take 300 bytes when empty.
	messageCost = 512
)

// parsingCost counts the punctuation that can start a value.
func parsingCost(body []byte, valueCost int64) int64 {
	cost := copiesOfText * int64(len(body))
	for _, character := range body {
		if strings.IndexByte(",:[{-?", character) >= 0 {
			cost += valueCost
		}
	}
	return cost
}

// protobufCost counts the bytes that can start a message or a string.
func protobufCost(body []byte) int64 {
	cost := copiesOfText * int64(len(body))
	for _, tag := range body {
		if _, wireType := protowire.DecodeTag(uint64(tag)); wireType == protowire.BytesType {
			cost += messageCost
		}
	}
	return cost
}

// parseObject reads a JSON or YAML object, within the caller's share of memory.
func parseObject(request *http.Request, c *caller, body []byte) (map[string]any, error) {
	if !json.Valid(body) {
		converted, err := yamlToJSON(request, c, body)
		if err != nil {
			return nil, err
		}
		body = converted
	}
	if err := c.memory.grow(parsingCost(body, jsonValueCost)); err != nil {
		return nil, err
	}

	var object map[string]any
	if err := kjson.Unmarshal(body, &object); err != nil || object == nil {
		return nil, badRequest("the body is not a JSON or YAML object")
	}

	// Kubernetes will see only the parsed object, in which no key is repeated.
	if isStrict(request) {
		repeated, _ := strictjson.UnmarshalStrict(body, new(any), strictjson.DisallowDuplicateFields)
		if len(repeated) > 0 {
			return nil, badRequest("strict decoding error: %v", repeated[0])
		}
	}
	return object, nil
}

func isStrict(request *http.Request) bool {
	return request.URL.Query().Get("fieldValidation") == metav1.FieldValidationStrict
}

func yamlToJSON(request *http.Request, c *caller, body []byte) ([]byte, error) {
	if err := c.memory.grow(parsingCost(body, yamlValueCost)); err != nil {
		return nil, err
	}

	mayHaveAliases := bytes.ContainsRune(body, '*')
	if mayHaveAliases {
		var tree yamltree.Node
		if err := yamltree.Unmarshal(body, &tree); err != nil {
			return nil, badRequest("the body is not a JSON or YAML object: %v", err)
		}
		if err := c.memory.grow(aliasCosts{}.within(&tree)); err != nil {
			return nil, err
		}
	}

	convert := yaml.YAMLToJSON
	if isStrict(request) {
		convert = yaml.YAMLToJSONStrict
	}
	converted, err := convert(body)
	if err != nil {
		return nil, badRequest("the body is not a JSON or YAML object: %v", err)
	}
	return converted, nil
}

// aliasCosts holds the memory that a copy of each anchored node takes.
type aliasCosts map[*yamltree.Node]int64

// within gives the memory that the aliases below a node add, since the parser makes a copy for each.
func (costs aliasCosts) within(node *yamltree.Node) int64 {
	if node.Alias != nil {
		return costs.ofCopy(node.Alias)
	}

	var cost int64
	for _, child := range node.Content {
		cost += costs.within(child)
	}
	return cost
}

func (costs aliasCosts) ofCopy(node *yamltree.Node) int64 {
	if node.Alias != nil {
		node = node.Alias
	}
	if cost, known := costs[node]; known {
		return cost
	}
	if node.Anchor != "" {
		costs[node] = bodyMemory // what a node costs that contains itself
	}

	cost := yamlValueCost + copiesOfText*int64(len(node.Value))
	for _, child := range node.Content {
		cost = min(cost+costs.ofCopy(child), bodyMemory)
	}
	if node.Anchor != "" {
		costs[node] = cost
	}
	return cost
}

// encodeObject leaves <, > and & as they are, so that a body does not grow past Kubernetes' limit.
func encodeObject(object map[string]any) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(object)
	return body.Bytes(), err
}
