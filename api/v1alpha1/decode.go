package v1alpha1

import "github.com/heliostat/heliostat/api/internal/decode"

// UnmarshalJSON sets DecodeError, and does not fail, when the spec or status does not fit.
func (in *RayClusterPool) UnmarshalJSON(data []byte) error {
	type plain RayClusterPool
	in.DecodeError = ""
	if err := decode.Whole(data, (*plain)(in)); err != nil {
		*in = RayClusterPool{DecodeError: err.Error()}
		return decode.Salvage(data, &in.TypeMeta, &in.ObjectMeta, &in.Status)
	}
	return nil
}

// MarshalJSON fails if DecodeError is set.
func (in *RayClusterPool) MarshalJSON() ([]byte, error) {
	type plain RayClusterPool
	return decode.EncodeWhole((*plain)(in), in.DecodeError)
}
