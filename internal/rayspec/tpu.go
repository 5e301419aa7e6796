package rayspec

// UsesTPUs reports whether the group's Ray container asks for Google's TPUs.
func (g Group) UsesTPUs() bool {
	resources := g.RayContainer().Resources
	limit := resources.Limits[ResourceTPU]
	request := resources.Requests[ResourceTPU]
	return !limit.IsZero() || !request.IsZero()
}
