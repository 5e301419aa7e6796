package reasons

// Reasons of a RayCluster's Ready condition, besides those of its pods.
const (
	AllPodsReady                     = "AllPodsReady"
	Suspending                       = "Suspending"
	Suspended                        = "Suspended"
	InvalidRayClusterMetadata        = "InvalidRayClusterMetadata"
	InvalidRayClusterSpec            = "InvalidRayClusterSpec"
	QuotaExceeded                    = "QuotaExceeded"
	MultipleHeadPods                 = "MultipleHeadPods"
	HeadPodLost                      = "HeadPodLost"
	ForeignHeadPod                   = "ForeignHeadPod"
	HeadPodTerminating               = "HeadPodTerminating"
	AutoscalerServiceAccountNotFound = "AutoscalerServiceAccountNotFound"
	NetworkPolicyNameCollision       = "NetworkPolicyNameCollision"
	RouteNotAccepted                 = "RouteNotAccepted"
	RecreateBlocked                  = "RecreateBlocked"
	RollingUpdateHalted              = "RollingUpdateHalted"
)

// Reasons of a RayCluster's other conditions.
const (
	QuestionableSpec               = "QuestionableSpec"
	AdoptedAsFound                 = "AdoptedAsFound"
	RayClusterPodsProvisioning     = "RayClusterPodsProvisioning"
	AllPodRunningAndReadyFirstTime = "AllPodRunningAndReadyFirstTime"
	HeadPodNotFound                = "HeadPodNotFound"
	HeadPodRunningAndReady         = "HeadPodRunningAndReady"
	Unknown                        = "Unknown"
	SpecChanged                    = "SpecChanged"
	HeadNotReplaced                = "HeadNotReplaced"
	RollingUpdate                  = "RollingUpdate"
	FailedCreateHeadPod            = "FailedCreateHeadPod"
	FailedDeleteHeadPod            = "FailedDeleteHeadPod"
	FailedCreateWorkerPod          = "FailedCreateWorkerPod"
	FailedDeleteWorkerPod          = "FailedDeleteWorkerPod"
	FailedDeleteAllPods            = "FailedDeleteAllPods"
	RuleMissing                    = "RuleMissing"
	IdleShutdownImminent           = "IdleShutdownImminent"
	SuspendedWhenIdle              = "SuspendedWhenIdle"
)

// Reasons about a RayCluster's certificates and token.
const (
	MTLSCertsNotReady           = "MTLSCertsNotReady"
	MTLSFailedToReconcile       = "MTLSFailedToReconcile"
	MTLSCertificateExpiringSoon = "MTLSCertificateExpiringSoon"
	MTLSCertificateExpired      = "MTLSCertificateExpired"
	MTLSCertificatesUpdated     = "MTLSCertificatesUpdated"
	MTLSSecretRepaired          = "MTLSSecretRepaired"
	MTLSCARotated               = "MTLSCARotated"
	MTLSCARetired               = "MTLSCARetired"
	CAReplaced                  = "CAReplaced"
	TokenReplaced               = "TokenReplaced"
	SecuritySettingsChanged     = "SecuritySettingsChanged"
	TokenIgnored                = "TokenIgnored"
	AgentIgnoresToken           = "AgentIgnoresToken"
	TokenOverridden             = "TokenOverridden"
	RunningWithoutToken         = "RunningWithoutToken"
	IngressWithoutAuth          = "IngressWithoutAuth"
	TLSWithoutAuth              = "TLSWithoutAuth"
)

// Reasons that only a RayCluster's events have.
const (
	DeletedWhenIdle               = "DeletedWhenIdle"
	DeletedLostPod                = "DeletedLostPod"
	LastSnapshotMissed            = "LastSnapshotMissed"
	CreatedPVC                    = "CreatedPVC"
	CreatedRedisCleanupJob        = "CreatedRedisCleanupJob"
	FailedToCreateRedisCleanupJob = "FailedToCreateRedisCleanupJob"
	ForceDeletedStuckCluster      = "ForceDeletedStuckCluster"
	RedisKeysLeftBehind           = "RedisKeysLeftBehind"
)
