---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: workloads.scheduling.k8s.io
spec:
  group: scheduling.k8s.io
  names:
    kind: Workload
    listKind: WorkloadList
    plural: workloads
    singular: workload
  scope: Namespaced
  versions:
  - name: v1alpha2
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              controllerRef:
                properties:
                  apiGroup:
                    type: string
                  kind:
                    type: string
                  name:
                    type: string
                required:
                - kind
                - name
                type: object
                x-kubernetes-validations:
                - message: field is immutable
                  rule: self == oldSelf
              podGroupTemplates:
                items:
                  properties:
                    disruptionMode:
                      enum:
                      - Pod
                      - PodGroup
                      type: string
                    name:
                      type: string
                    priority:
                      format: int32
                      type: integer
                    priorityClassName:
                      type: string
                    resourceClaims:
                      items:
                        properties:
                          name:
                            type: string
                          resourceClaimName:
                            type: string
                          resourceClaimTemplateName:
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                      x-kubernetes-validations:
                      - message: field is immutable
                        rule: self == oldSelf
                    schedulingConstraints:
                      properties:
                        topology:
                          items:
                            properties:
                              key:
                                type: string
                            required:
                            - key
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    schedulingPolicy:
                      properties:
                        basic:
                          type: object
                        gang:
                          properties:
                            minCount:
                              format: int32
                              type: integer
                          required:
                          - minCount
                          type: object
                      type: object
                  required:
                  - name
                  - schedulingPolicy
                  type: object
                  x-kubernetes-validations:
                  - message: field resourceClaims is immutable once set
                    rule: '!has(oldSelf.resourceClaims) || has(self.resourceClaims)'
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: field is immutable
                  rule: self == oldSelf
            required:
            - podGroupTemplates
            type: object
            x-kubernetes-validations:
            - message: field controllerRef is immutable once set
              rule: '!has(oldSelf.controllerRef) || has(self.controllerRef)'
        required:
        - spec
        type: object
    served: true
    storage: true
