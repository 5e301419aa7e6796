# This file's name is part of every signature's identity, so renaming it changes how users verify a release.
name: Release
on:
  push:
    tags: ["v*"]
permissions: {}

jobs:
  check:
    permissions: {contents: read}
    uses: ./.github/workflows/ci.yaml

  # The build is a job of its own, so that nothing that it runs can publish or sign.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with: {persist-credentials: false}
      # go.mod names the oldest Go that works, but a release needs the latest fixes. It trusts no other run's cache.
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with: {go-version: "1.26", check-latest: true, cache: false}
      - uses: ./.github/actions/micromamba
      - run: make release VERSION="${GITHUB_REF_NAME#v}" IMAGE="ghcr.io/${GITHUB_REPOSITORY,,}"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with: {name: dist, path: dist, if-no-files-found: error, retention-days: 7}

  publish:
    needs: [check, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      actions: read # to download the build
      contents: write # to create the release
      id-token: write # to sign
      packages: write # to push the images and charts
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with: {persist-credentials: false}
      - uses: ./.github/actions/micromamba
      - name: Download the build, and log in to the registry
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh run download "$GITHUB_RUN_ID" --name dist --dir dist
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
      - name: Push and sign
        run: VERSION="${GITHUB_REF_NAME#v}" IMAGE="ghcr.io/${GITHUB_REPOSITORY,,}" hack/publish.sh dist
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          IS_PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$IS_PRERELEASE" dist/*
