version: "2"
run:
  build-tags: [e2e, browser]
linters:
  enable: [bodyclose, copyloopvar, durationcheck, errorlint, misspell, nilerr, unconvert, unparam, wastedassign]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/heliostat/heliostat]
