# The plugin's krew manifest, whose version and checksums `make release` fills in.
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
        matchLabels: {os: linux, arch: amd64}
      uri: https://github.com/heliostat/heliostat/releases/download/vVERSION/heliostat_VERSION_linux_amd64.tar.gz
      sha256: SHA256_linux_amd64
      bin: kubectl-ray
      files: [{from: kubectl-ray, to: .}, {from: LICENSE, to: .}]
    - selector:
        matchLabels: {os: linux, arch: arm64}
      uri: https://github.com/heliostat/heliostat/releases/download/vVERSION/heliostat_VERSION_linux_arm64.tar.gz
      sha256: SHA256_linux_arm64
      bin: kubectl-ray
      files: [{from: kubectl-ray, to: .}, {from: LICENSE, to: .}]
    - selector:
        matchLabels: {os: darwin, arch: amd64}
      uri: https://github.com/heliostat/heliostat/releases/download/vVERSION/heliostat_VERSION_darwin_amd64.tar.gz
      sha256: SHA256_darwin_amd64
      bin: kubectl-ray
      files: [{from: kubectl-ray, to: .}, {from: LICENSE, to: .}]
    - selector:
        matchLabels: {os: darwin, arch: arm64}
      uri: https://github.com/heliostat/heliostat/releases/download/vVERSION/heliostat_VERSION_darwin_arm64.tar.gz
      sha256: SHA256_darwin_arm64
      bin: kubectl-ray
      files: [{from: kubectl-ray, to: .}, {from: LICENSE, to: .}]
