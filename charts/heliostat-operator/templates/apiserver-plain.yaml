{{- if (.Values.apiServer.plainListener).enabled }}
{{- include "heliostat.checkPlainListener" . }}
{{- $plain := .Values.apiServer.plainListener }}
{{- $name := include "heliostat.plainName" . }}
{{- $namespace := $plain.namespace | default .Release.Namespace }}
{{- $selector := dict "app.kubernetes.io/name" "heliostat-apiserver-plain" "app.kubernetes.io/instance" .Release.Name }}
{{- $labels := merge (deepCopy $selector) (include "heliostat.labels" . | fromYaml) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{ toJson $labels }}
spec:
  podSelector:
    matchLabels: {{ toJson $selector }}
  policyTypes: [Ingress]
  ingress:
    - from: {{ toJson $plain.callers }}
      ports: [{port: 8888}, {port: 8887}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{ toJson $labels }}
spec:
  replicas: {{ .Values.apiServer.replicas }}
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels: {{ toJson $selector }}
      {{- with .Values.annotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ quote $plain.serviceAccount }}
      automountServiceAccountToken: true
      {{- include "heliostat.apiServerPlacement" . | nindent 6 }}
      containers:
        - name: apiserver
          {{- include "heliostat.apiServerProgram" . | nindent 10 }}
          args:
            - --httpPortFlag=
            - --rpcPortFlag=
            - --plain-http-address=:8888
            - --plain-rpc-address=:8887
            - --plain-namespaces={{ join "," $plain.namespaces }}
          ports:
            - {name: http, containerPort: 8888}
            - {name: rpc, containerPort: 8887}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5, periodSeconds: 2}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $plain.serviceName | default $name | quote }}
  namespace: {{ quote $namespace }}
  labels: {{ toJson $labels }}
spec:
  selector: {{ toJson $selector }}
  ports:
    - {name: http, port: {{ $plain.httpPort | default 8888 }}, targetPort: http, appProtocol: http}
    - {name: rpc, port: {{ $plain.rpcPort | default 8887 }}, targetPort: rpc, appProtocol: kubernetes.io/h2c}
{{- end }}
