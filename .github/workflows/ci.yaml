name: CI
on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - uses: mamba-org/setup-micromamba@v2
      - run: make verify lint test test-race-unit
      - name: One real-Ray test, which needs root
        run: sudo --preserve-env env "PATH=$PATH" make e2e-smoke

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: check
    runs-on: ubuntu-24.04
    permissions: {contents: write, packages: write}
    env:
      GH_TOKEN: ${{ github.token }}
      IMAGE: ghcr.io/${{ github.repository }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - uses: mamba-org/setup-micromamba@v2
      - run: make release VERSION="${GITHUB_REF_NAME#v}" IMAGE="$IMAGE"
      - name: Publish
        run: |
          version=${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for arch in amd64 arm64; do
            docker load --input "dist/heliostat-image_${version}_$arch.tar"
            docker tag "$IMAGE:$version" "$IMAGE:$version-$arch"
            docker push "$IMAGE:$version-$arch"
          done
          docker buildx imagetools create --tag "$IMAGE:$version" "$IMAGE:$version-amd64" "$IMAGE:$version-arm64"
          gh release create "$GITHUB_REF_NAME" --generate-notes dist/*
