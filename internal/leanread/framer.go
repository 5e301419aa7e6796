package leanread

import "errors"

// framer finds where each JSON object in a stream ends. It is a bufio.SplitFunc that reads no byte twice.
type framer struct {
	read     int
	depth    int
	inString bool
	escaped  bool
}

func (f *framer) split(data []byte, _ bool) (advance int, object []byte, err error) {
	state := *f // a copy stays in registers
	for ; state.read < len(data); state.read++ {
		char := data[state.read]
		switch {
		case state.escaped:
			state.escaped = false
		case state.inString:
			state.escaped = char == '\\'
			state.inString = char != '"'
		case char == '{':
			state.depth++
		case state.depth == 0 && char > ' ':
			return 0, nil, errors.New("a watch event is not a JSON object")
		case char == '"':
			state.inString = true
		case char == '}' && state.depth == 1:
			*f = framer{}
			return state.read + 1, data[:state.read+1], nil
		case char == '}':
			state.depth--
		}
	}
	*f = state
	return 0, nil, nil
}
