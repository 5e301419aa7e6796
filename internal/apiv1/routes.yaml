# The HTTP route of each method. The gateway is generated from this file, and the OpenAPI description reads it.
type: google.api.Service
config_version: 3
http:
  rules:
    - selector: proto.ClusterService.CreateCluster
      post: /apis/v1/namespaces/{namespace}/clusters
      body: cluster
    - selector: proto.ClusterService.GetCluster
      get: /apis/v1/namespaces/{namespace}/clusters/{name}
    - selector: proto.ClusterService.ListCluster
      get: /apis/v1/namespaces/{namespace}/clusters
    - selector: proto.ClusterService.ListAllClusters
      get: /apis/v1/clusters
    - selector: proto.ClusterService.DeleteCluster
      delete: /apis/v1/namespaces/{namespace}/clusters/{name}

    - selector: proto.ComputeTemplateService.CreateComputeTemplate
      post: /apis/v1/namespaces/{namespace}/compute_templates
      body: compute_template
    - selector: proto.ComputeTemplateService.GetComputeTemplate
      get: /apis/v1/namespaces/{namespace}/compute_templates/{name}
    - selector: proto.ComputeTemplateService.ListComputeTemplates
      get: /apis/v1/namespaces/{namespace}/compute_templates
    - selector: proto.ComputeTemplateService.ListAllComputeTemplates
      get: /apis/v1/compute_templates
    - selector: proto.ComputeTemplateService.DeleteComputeTemplate
      delete: /apis/v1/namespaces/{namespace}/compute_templates/{name}

    - selector: proto.RayJobService.CreateRayJob
      post: /apis/v1/namespaces/{namespace}/jobs
      body: job
    - selector: proto.RayJobService.GetRayJob
      get: /apis/v1/namespaces/{namespace}/jobs/{name}
    - selector: proto.RayJobService.ListRayJobs
      get: /apis/v1/namespaces/{namespace}/jobs
    - selector: proto.RayJobService.ListAllRayJobs
      get: /apis/v1/jobs
    - selector: proto.RayJobService.DeleteRayJob
      delete: /apis/v1/namespaces/{namespace}/jobs/{name}

    - selector: proto.RayServeService.CreateRayService
      post: /apis/v1/namespaces/{namespace}/services
      body: service
    - selector: proto.RayServeService.UpdateRayService
      put: /apis/v1/namespaces/{namespace}/services/{name}
      body: service
    - selector: proto.RayServeService.GetRayService
      get: /apis/v1/namespaces/{namespace}/services/{name}
    - selector: proto.RayServeService.ListRayServices
      get: /apis/v1/namespaces/{namespace}/services
    - selector: proto.RayServeService.ListAllRayServices
      get: /apis/v1/services
    - selector: proto.RayServeService.DeleteRayService
      delete: /apis/v1/namespaces/{namespace}/services/{name}

    - selector: proto.RayJobSubmissionService.SubmitRayJob
      post: /apis/v1/namespaces/{namespace}/jobsubmissions/{clustername}
      body: jobsubmission
    - selector: proto.RayJobSubmissionService.GetJobDetails
      get: /apis/v1/namespaces/{namespace}/jobsubmissions/{clustername}/{submissionid}
    - selector: proto.RayJobSubmissionService.GetJobLog
      get: /apis/v1/namespaces/{namespace}/jobsubmissions/{clustername}/log/{submissionid}
    - selector: proto.RayJobSubmissionService.ListJobDetails
      get: /apis/v1/namespaces/{namespace}/jobsubmissions/{clustername}
    - selector: proto.RayJobSubmissionService.StopRayJob
      post: /apis/v1/namespaces/{namespace}/jobsubmissions/{clustername}/{submissionid}
    - selector: proto.RayJobSubmissionService.DeleteRayJob
      delete: /apis/v1/namespaces/{namespace}/jobsubmissions/{clustername}/{submissionid}
