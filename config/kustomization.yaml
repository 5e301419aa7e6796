# A kustomize base for the operator. It needs only install.yaml beside it. docs/install.md has an overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - install.yaml
patches:
  # Kustomize leaves variables alone when an overlay sets the namespace, so the pod asks Kubernetes for its own.
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: kuberay-operator
        namespace: heliostat
      spec:
        template:
          spec:
            containers:
              - name: operator
                env:
                  - name: POD_NAMESPACE
                    value: "" # clears the value that the plain manifest may have stored
                    valueFrom:
                      fieldRef: {fieldPath: metadata.namespace}
