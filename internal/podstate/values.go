package podstate

// MaxValue is how much of a pod's annotation the cache keeps. It is far above any that the operator writes.
const MaxValue = 4 << 10
