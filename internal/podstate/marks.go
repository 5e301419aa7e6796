package podstate

import rayv1 "github.com/heliostat/heliostat/api/v1"

// LabelsRead are the labels by which the controllers find and judge a pod.
var LabelsRead = []string{
	rayv1.LabelCluster, rayv1.LabelNodeType, rayv1.LabelGroup, rayv1.LabelServe,
	rayv1.LabelReplicaIndex, rayv1.LabelReplicaName, rayv1.LabelHostIndex,
}

// AnnotationsRead are the annotations by which the controllers judge a pod.
var AnnotationsRead = []string{
	rayv1.AnnotationSpecHash, rayv1.AnnotationHashVersion, rayv1.AnnotationPosture, rayv1.AnnotationCertificate,
	rayv1.AnnotationFaultTolerance, rayv1.AnnotationGCSStore, rayv1.AnnotationServeDrain, rayv1.AnnotationNumOfHosts,
	rayv1.AnnotationEmptyFields,
}
