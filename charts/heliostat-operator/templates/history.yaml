{{- if include "heliostat.historyEnabled" . }}
{{- /* An upgrade with --reuse-values has none of the defaults in values.yaml, so those that matter are repeated here. */}}
{{- $history := .Values.history }}
{{- $volume := $history.volume | default dict }}
{{- $name := include "heliostat.historyName" . }}
{{- $selector := dict "app.kubernetes.io/name" "heliostat-recorder" "app.kubernetes.io/instance" .Release.Name }}
{{- $labels := merge (deepCopy $selector) (include "heliostat.labels" . | fromYaml) }}
{{- include "heliostat.checkHistory" $history }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  # Records have one writer.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels: {{ merge (dict "heliostat.ray.io/recorder" "true") $selector ($history.podLabels | default dict) | toJson }}
      {{- with .Values.annotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "affinity" "tolerations" "priorityClassName" }}
      {{- with index $history $field | default (index $.Values $field) }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- $podSecurity := deepCopy (.Values.podSecurityContext | default dict) }}
      {{- /* The group makes the volume writable. OpenShift chooses one itself, and refuses any other. */}}
      {{- if not (or $history.storage (.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
      {{- $podSecurity = merge $podSecurity (dict "fsGroup" 65532 "fsGroupChangePolicy" "OnRootMismatch") }}
      {{- end }}
      securityContext: {{ toJson $podSecurity }}
      containers:
        - name: recorder
          image: {{ include "heliostat.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy | default "IfNotPresent" }}
          command: [/recorder]
          args:
            - --service={{ .Release.Namespace }}/{{ $name }}
            - {{ printf "--storage=%s" ($history.storage | default "file:///history") | quote }}
            {{- with include "heliostat.namespaces" . }}
            - {{ printf "--watch-namespace=%s" . | quote }}
            {{- end }}
            {{- range $setting := list "maxDays" "maxSize" "logBudget" "outputBudget" }}
            {{- $value := get $history $setting }}
            {{- if not (has (toString $value) (list "" "<nil>")) }}
            - {{ printf "--%s=%s" (kebabcase $setting) (ternary $value (toJson $value) (kindIs "string" $value)) | quote }}
            {{- end }}
            {{- end }}
          {{- $env := list }}
          {{- range .Values.env }}{{ if eq .name "CLUSTER_DOMAIN" }}{{ $env = append $env . }}{{ end }}{{ end }}
          env: {{ concat $env ($history.env | default list) | toJson }}
          {{- with $history.envSecret }}
          envFrom: [{secretRef: {name: {{ quote . }}}}]
          {{- end }}
          ports:
            - {name: https, containerPort: 8443}
            - {name: http, containerPort: 8080}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /readyz, port: http}, timeoutSeconds: 5, periodSeconds: 2}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext: {{ .Values.securityContext | default dict | toJson }}
          resources: {{ $history.resources | default dict | toJson }}
          {{- if not $history.storage }}
          volumeMounts: [{name: history, mountPath: /history}]
      volumes:
        - {name: history, persistentVolumeClaim: {claimName: {{ $volume.existingClaim | default $name | quote }}}}
          {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  selector: {{ toJson $selector }}
  ports:
    - {name: https, port: 8443, targetPort: https, appProtocol: https}
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
  {{- with $history.serviceAccountAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- if not (or $history.storage $volume.existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
  # The records outlive the release.
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $volume.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ $volume.size | default "20Gi" | quote }}}
{{- end }}
{{- end }}
