package jsonstream

// Number reads a number that no Fields can name, such as a value of a map.
func (r *Reader) Number(target *float64) error { return r.scalar(target) }
