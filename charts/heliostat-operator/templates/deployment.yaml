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
  {{- end }}
  selector:
    matchLabels: {{- include "heliostat.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "heliostat.selector" . | fromYaml) (dict "heliostat.ray.io/operator" "true") (.Values.labels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.annotations }}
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
      containers:
        - name: operator
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --enable-leader-election={{ .Values.leaderElectionEnabled }}
            - --enable-metrics={{ .Values.metrics.enabled }}
            - --use-kubernetes-proxy={{ .Values.useKubernetesProxy }}
            - --require-tls={{ .Values.requireTLS }}
            {{- with include "heliostat.namespaces" . }}
            - --watch-namespace={{ . }}
            {{- end }}
            {{- range .Values.featureGates }}
            - --feature-gates={{ .name }}={{ .enabled }}
            {{- end }}
            {{- with .Values.reconcileConcurrency }}
            - --reconcile-concurrency={{ . }}
            {{- end }}
            {{- with .Values.kubeClient.qps }}
            - --qps={{ . }}
            {{- end }}
            {{- with .Values.kubeClient.burst }}
            - --burst={{ . }}
            {{- end }}
          env:
            - {name: POD_NAMESPACE, value: {{ quote .Release.Namespace }}}
            {{- with .Values.env }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: health, containerPort: 8082}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
