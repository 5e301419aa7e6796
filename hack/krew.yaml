# The plugin's krew manifest, which `make release` fills in. It repeats the platform for each archive.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: ray
spec:
  version: vVERSION
  homepage: https://github.com/heliostat/heliostat
  shortDescription: Run, inspect and diagnose Ray clusters and jobs
  description: Submits local code to Ray with no local Python, and says why a cluster, job or service does not work.
  platforms:
    - selector:
        matchLabels: {os: GOOS, arch: GOARCH}
      uri: https://github.com/heliostat/heliostat/releases/download/vVERSION/heliostat_VERSION_GOOS_GOARCH.tar.gz
      sha256: SHA256
      bin: kubectl-ray
      files: [{from: kubectl-ray, to: .}, {from: LICENSE, to: .}]
