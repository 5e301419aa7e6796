apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "heliostat.fullname" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- merge (include "heliostat.labels" . | fromYaml) (.Values.labels | default dict) | toYaml | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if not .Values.leaderElectionEnabled }}
  {{- if gt (int .Values.replicas) 1 }}{{ fail "replicas above 1 needs leaderElectionEnabled: true" }}{{ end }}
  # Without the lease, two operators must never overlap.
  strategy:
    type: Recreate
  {{- else }}
  # The old operator works on until the new one's caches are full.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  {{- end }}
  selector:
    matchLabels: {{- include "heliostat.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "heliostat.selector" . | fromYaml) (dict "heliostat.ray.io/operator" "true" "app.kubernetes.io/component" (.Values.componentOverride | default "kuberay-operator")) (.Values.labels | default dict) | toYaml | nindent 8 }}
      {{- $annotations := deepCopy (.Values.annotations | default dict) }}
      {{- if .Values.configuration.enabled }}{{ $_ := set $annotations "checksum/config" (include "heliostat.configFile" . | sha256sum) }}{{ end }}
      {{- with $annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "heliostat.account" . }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "affinity" "tolerations" "priorityClassName" }}
      {{- with index $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- with .Values.podSecurityContext }}
      securityContext: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- if gt (int .Values.replicas) 1 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "heliostat.selector" . | nindent 14 }}
      {{- end }}
      containers:
        - name: operator
          image: {{ include "heliostat.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy | default "IfNotPresent" }}
          command: [{{ .Values.operatorCommand | default "/manager" | quote }}]
          args: {{- include "heliostat.args" . | trim | nindent 12 }}
          env:
            - {name: POD_NAMESPACE, value: {{ quote .Release.Namespace }}}
            {{- if .Values.webhook.enabled }}
            - {name: ENABLE_WEBHOOKS, value: "true"}
            - {name: WEBHOOK_CONFIGURATION, value: {{ include "heliostat.fullname" . }}-webhook-{{ .Release.Namespace }}}
            {{- end }}
            {{- with .Values.env }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: health, containerPort: 8082}
            {{- if .Values.webhook.enabled }}
            - {name: webhook, containerPort: 9443}
            {{- end }}
          livenessProbe: {{ merge (dict "httpGet" (dict "path" "/healthz" "port" "health")) (.Values.livenessProbe | default dict) | toJson }}
          readinessProbe: {{ merge (dict "httpGet" (dict "path" "/readyz" "port" "health")) (.Values.readinessProbe | default dict) | toJson }}
          securityContext: {{ .Values.securityContext | default dict | toJson }}
          resources: {{ .Values.resources | default (dict "requests" (dict "cpu" "100m" "memory" "128Mi") "limits" (dict "memory" "1Gi")) | toJson }}
          {{- $logFile := include "heliostat.logFile" . }}
          {{- if or $logFile .Values.configuration.enabled }}
          volumeMounts:
            {{- if $logFile }}
            - {name: logs, mountPath: {{ quote .Values.logging.baseDir }}}
            {{- end }}
            {{- if .Values.configuration.enabled }}
            - {name: config, mountPath: /etc/kuberay, readOnly: true}
            {{- end }}
      volumes:
        {{- if $logFile }}
        - {name: logs, emptyDir: { {{- with .Values.logging.sizeLimit }}sizeLimit: {{ quote . }}{{ end -}} }}
        {{- end }}
        {{- if .Values.configuration.enabled }}
        - {name: config, configMap: {name: {{ include "heliostat.fullname" . }}-config}}
        {{- end }}
          {{- end }}
