# A cluster, a job and a service as KubeRay leaves them, cut down to what a takeover reads. Owners come first.
# The cluster has drifted: its Service was turned outwards by hand, and it still has an Ingress and a group's pod
# that its spec dropped.
shared:
  - &pod {containers: [{name: ray, image: "rayproject/ray:2.54.0"}]}
  - &running {phase: Running, podIP: 10.0.0.1, conditions: [{type: Ready, status: "True"}]}
  - &stamp {ray.io/kuberay-version: v1.7.0, ray.io/upgrade-strategy-recreate-hash: GHCGSOV1GLTREHT1TF9VS34IUB12AQ3T}
  - &kuberay {app.kubernetes.io/name: kuberay, app.kubernetes.io/created-by: kuberay-operator}
  - &headOnly {rayVersion: 2.54.0, headGroupSpec: {template: {spec: *pod}}}
  - &ready
    state: ready
    conditions: [{type: RayClusterProvisioned, status: "True", reason: AllPodRunningAndReadyFirstTime, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]
items:
  - apiVersion: ray.io/v1
    kind: RayService
    metadata: {name: serve, uid: serve, finalizers: [ray.io/rayservice-finalizer]}
    spec: {rayClusterConfig: *headOnly, serveConfigV2: "applications: [{name: hello, import_path: 'hello:app'}]"}
    status: {serviceStatus: Running, numServeEndpoints: 1, activeServiceStatus: {rayClusterName: serve-abcde}}
  - apiVersion: ray.io/v1
    kind: RayJob
    metadata: {name: job, uid: job, finalizers: [ray.io/rayjob-finalizer]}
    spec: {entrypoint: sleep 3600, submissionMode: HTTPMode, rayClusterSpec: *headOnly}
    status: {jobDeploymentStatus: Running, jobStatus: RUNNING, jobId: job-fghij, rayClusterName: job-abcde, dashboardURL: "job-abcde-head-svc:8265", startTime: "2026-01-01T00:00:00Z"}
  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: serve-abcde
      uid: serve-abcde
      ownerReferences: [{uid: serve, controller: true}]
      labels: {ray.io/originated-from-crd: RayService, ray.io/originated-from-cr-name: serve}
      annotations: {ray.io/kuberay-version: v1.7.0, ray.io/num-worker-groups: "0", ray.io/hash-without-replicas-and-workers-to-delete: J2FQ5L0IS2OIGH7QMN8JI9QFPRUFT08H}
    spec: *headOnly
    status: *ready
  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: job-abcde, uid: job-abcde, ownerReferences: [{uid: job, controller: true}], labels: {ray.io/originated-from-crd: RayJob, ray.io/originated-from-cr-name: job}}
    spec: *headOnly
    status: *ready
  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: c, uid: c}
    spec: {<<: *headOnly, upgradeStrategy: {type: Recreate}, enableInTreeAutoscaling: true}
    status: *ready
  - apiVersion: v1
    kind: Pod
    metadata: {name: serve-abcde-head-1, ownerReferences: [{uid: serve-abcde, controller: true}], annotations: *stamp,
      labels: {<<: *kuberay, ray.io/cluster: serve-abcde, ray.io/node-type: head, ray.io/group: headgroup, ray.io/serve: "true"}}
    spec: *pod
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {name: job-abcde-head-1, ownerReferences: [{uid: job-abcde, controller: true}], annotations: *stamp,
      labels: {<<: *kuberay, ray.io/cluster: job-abcde, ray.io/node-type: head, ray.io/group: headgroup}}
    spec: *pod
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {name: c-head-1, ownerReferences: [{uid: c, controller: true}], annotations: *stamp,
      labels: {<<: *kuberay, ray.io/cluster: c, ray.io/node-type: head, ray.io/group: headgroup}}
    spec: *pod
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {name: c-removed-worker-1, ownerReferences: [{uid: c, controller: true}], labels: {<<: *kuberay, ray.io/cluster: c, ray.io/node-type: worker, ray.io/group: removed}}
    spec: *pod
    status: *running
  - apiVersion: v1
    kind: Service
    metadata: {name: c-head-svc, ownerReferences: [{uid: c, controller: true}], labels: {<<: *kuberay, ray.io/cluster: c, ray.io/node-type: head}}
    spec: {type: LoadBalancer, selector: {<<: *kuberay, ray.io/cluster: c, ray.io/node-type: head}, ports: [{name: dashboard, port: 8265}]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: c, ownerReferences: [{uid: c, controller: true}], labels: {<<: *kuberay, ray.io/cluster: c}}
    rules: [{apiGroups: [""], resources: [pods/resize], verbs: [patch]}]
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: c-head-ingress, ownerReferences: [{uid: c, controller: true}], labels: {<<: *kuberay, ray.io/cluster: c}}
    spec: {defaultBackend: {service: {name: c-head-svc, port: {number: 8265}}}}
  - apiVersion: v1
    kind: Service
    metadata: {name: serve-serve-svc, ownerReferences: [{uid: serve, controller: true}],
      labels: {ray.io/originated-from-crd: RayService, ray.io/originated-from-cr-name: serve, ray.io/serve: serve-serve}}
    spec: {selector: {ray.io/cluster: serve-abcde, ray.io/serve: "true"}, ports: [{name: serve, port: 8000}]}
