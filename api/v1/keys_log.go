package v1

// AnnotationLogWanted on a RayJob is the number of the first attempt whose log a client has yet to read. The cluster
// of such an attempt is kept for up to 30 seconds after its job has ended.
const AnnotationLogWanted = "heliostat.ray.io/log-wanted"
