package v1

import "github.com/heliostat/heliostat/api/internal/decode"

// v1alpha1 has no schema, so a stored object can hold anything. A decoding error would fail the whole
// list or watch that carries it; these methods confine it to the object's DecodeError.

// UnmarshalJSON sets DecodeError, and does not fail, when the spec or status does not fit.
func (in *RayCluster) UnmarshalJSON(data []byte) error {
	type plain RayCluster
	in.DecodeError = ""
	if err := decode.Whole(data, (*plain)(in)); err != nil {
		*in = RayCluster{DecodeError: err.Error()}
		return decode.Salvage(data, &in.TypeMeta, &in.ObjectMeta, &in.Status)
	}
	return nil
}

// MarshalJSON fails if DecodeError is set.
func (in *RayCluster) MarshalJSON() ([]byte, error) {
	type plain RayCluster
	return decode.EncodeWhole((*plain)(in), in.DecodeError)
}

// UnmarshalJSON sets DecodeError, and does not fail, when the spec or status does not fit.
func (in *RayJob) UnmarshalJSON(data []byte) error {
	type plain RayJob
	in.DecodeError = ""
	if err := decode.Whole(data, (*plain)(in)); err != nil {
		*in = RayJob{DecodeError: err.Error()}
		return decode.Salvage(data, &in.TypeMeta, &in.ObjectMeta, &in.Status)
	}
	return nil
}

// MarshalJSON fails if DecodeError is set.
func (in *RayJob) MarshalJSON() ([]byte, error) {
	type plain RayJob
	return decode.EncodeWhole((*plain)(in), in.DecodeError)
}

// UnmarshalJSON sets DecodeError, and does not fail, when the spec or status does not fit.
func (in *RayService) UnmarshalJSON(data []byte) error {
	type plain RayService
	in.DecodeError = ""
	if err := decode.Whole(data, (*plain)(in)); err != nil {
		*in = RayService{DecodeError: err.Error()}
		return decode.Salvage(data, &in.TypeMeta, &in.ObjectMeta, &in.Status)
	}
	return nil
}

// MarshalJSON fails if DecodeError is set.
func (in *RayService) MarshalJSON() ([]byte, error) {
	type plain RayService
	return decode.EncodeWhole((*plain)(in), in.DecodeError)
}

// UnmarshalJSON sets DecodeError, and does not fail, when the spec or status does not fit.
func (in *RayCronJob) UnmarshalJSON(data []byte) error {
	type plain RayCronJob
	in.DecodeError = ""
	if err := decode.Whole(data, (*plain)(in)); err != nil {
		*in = RayCronJob{DecodeError: err.Error()}
		return decode.Salvage(data, &in.TypeMeta, &in.ObjectMeta, &in.Status)
	}
	return nil
}

// MarshalJSON fails if DecodeError is set.
func (in *RayCronJob) MarshalJSON() ([]byte, error) {
	type plain RayCronJob
	return decode.EncodeWhole((*plain)(in), in.DecodeError)
}
