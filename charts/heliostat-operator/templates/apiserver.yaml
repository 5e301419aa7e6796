{{- if .Values.apiServer.enabled }}
{{- $api := .Values.apiServer }}
{{- $name := printf "%s-apiserver" (include "heliostat.fullname" . | trunc 53 | trimSuffix "-") }}
{{- $selector := dict "app.kubernetes.io/name" "heliostat-apiserver" "app.kubernetes.io/instance" .Release.Name }}
{{- $labels := merge (deepCopy $selector) (include "heliostat.labels" . | fromYaml) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  replicas: {{ $api.replicas }}
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels: {{ toJson $selector }}
      {{- with .Values.annotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      # It has no identity to lend: each call is made with its caller's token.
      automountServiceAccountToken: false
      {{- include "heliostat.apiServerPlacement" . | nindent 6 }}
      containers:
        - name: apiserver
          {{- include "heliostat.apiServerProgram" . | nindent 10 }}
          args:
            - --kubernetes-ca-file=/etc/kubernetes/ca.crt
            {{- if $api.tlsSecret }}
            - --tls-cert-file=/etc/tls/tls.crt
            - --tls-key-file=/etc/tls/tls.key
            {{- else }}
            - --tls-names={{ $name }}.{{ .Release.Namespace }}.svc,localhost
            {{- end }}
            {{- with $api.corsAllowOrigin }}
            - {{ printf "--cors-allow-origin=%s" . | quote }}
            {{- end }}
          ports:
            - {name: https, containerPort: 8888}
            - {name: rpc, containerPort: 8887}
          livenessProbe: {httpGet: {path: /healthz, port: https, scheme: HTTPS}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /healthz, port: https, scheme: HTTPS}, timeoutSeconds: 5, periodSeconds: 2}
          volumeMounts:
            - {name: kubernetes-ca, mountPath: /etc/kubernetes, readOnly: true}
            {{- if $api.tlsSecret }}
            - {name: tls, mountPath: /etc/tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: kubernetes-ca, configMap: {name: kube-root-ca.crt}}
        {{- with $api.tlsSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $labels }}
spec:
  type: {{ $api.serviceType }}
  selector: {{ toJson $selector }}
  ports:
    - {name: https, port: 8888, targetPort: https, appProtocol: https}
    - {name: rpc, port: 8887, targetPort: rpc, appProtocol: https}
{{- end }}
