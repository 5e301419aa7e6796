{{/* These are checked here too, because an upgrade stops the old recorder before it starts one that would refuse them. */}}
{{- define "heliostat.checkHistory" }}
{{- $storage := .storage | default "" }}
{{- if hasPrefix "file:" $storage }}
{{- fail "history.storage cannot be a directory: leave it empty, and set history.volume" }}
{{- else if regexMatch "^[^?]*@" $storage }}
{{- fail "history.storage must not hold credentials: put them in a Secret, and name it in history.envSecret" }}
{{- else if not (regexMatch "^((s3|gs|azblob)://[^/?]+/?([?].*)?)?$" $storage) }}
{{- fail "history.storage is not a bucket's URL: write s3://BUCKET, gs://BUCKET or azblob://CONTAINER, and any directory as ?prefix=DIRECTORY/" }}
{{- end }}

{{- range $setting := list "maxSize" "logBudget" "outputBudget" }}
{{- $text := get $ $setting | toJson | trimAll "\"" }}
{{- $isTiny := regexMatch "^([0-9]{1,6}([.][0-9]+)?|[0-9]{1,3}(k|Ki)|0+[MGT]i?)$" $text }}
{{- if and $isTiny (not (and (eq $setting "maxSize") (eq $text "0"))) }}
{{- fail (printf "history.%s is %s, which is less than 1Mi: write it with a unit, as 256Mi or 10Gi" $setting $text) }}
{{- end }}
{{- end }}

{{- $volume := .volume | default dict }}
{{- $room := include "heliostat.mebibytes" ($volume.size | default "20Gi") | float64 }}
{{- $limit := include "heliostat.mebibytes" (.maxSize | default "") | float64 }}
{{- if and (not $storage) (not $volume.existingClaim) (gt $room 0.0) (ge $limit $room) }}
{{- fail "history.maxSize must be below history.volume.size, or the volume fills before anything expires: lower one or raise the other" }}
{{- end }}
{{- end }}

{{/* This is 0 for a quantity in any unit but Mi, Gi and Ti. */}}
{{- define "heliostat.mebibytes" -}}
{{- $unit := toString . | trunc -2 -}}
{{- mulf (toString . | trimSuffix $unit | float64) (get (dict "Mi" 1 "Gi" 1024 "Ti" 1048576) $unit | default 0) -}}
{{- end -}}
