---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: podgroups.scheduling.k8s.io
spec:
  group: scheduling.k8s.io
  names:
    kind: PodGroup
    listKind: PodGroupList
    plural: podgroups
    singular: podgroup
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
              disruptionMode:
                default: Pod
                enum:
                - Pod
                - PodGroup
                type: string
              podGroupTemplateRef:
                properties:
                  workload:
                    properties:
                      podGroupTemplateName:
                        type: string
                      workloadName:
                        type: string
                    required:
                    - podGroupTemplateName
                    - workloadName
                    type: object
                type: object
                x-kubernetes-validations:
                - message: field is immutable
                  rule: self == oldSelf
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
                x-kubernetes-validations:
                - message: field is immutable
                  rule: self == oldSelf
            required:
            - schedulingPolicy
            type: object
            x-kubernetes-validations:
            - message: field podGroupTemplateRef is immutable once set
              rule: '!has(oldSelf.podGroupTemplateRef) || has(self.podGroupTemplateRef)'
            - message: field resourceClaims is immutable once set
              rule: '!has(oldSelf.resourceClaims) || has(self.resourceClaims)'
          status:
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              resourceClaimStatuses:
                items:
                  properties:
                    name:
                      type: string
                    resourceClaimName:
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
