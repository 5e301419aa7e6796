# `make image` builds the same image without Docker.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETARCH
ARG VERSION=dev
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY api api
COPY cmd cmd
COPY internal internal
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/heliostat/heliostat/internal/version.Version=$VERSION" -o /out/ \
    ./cmd/operator ./cmd/apiserver ./cmd/recorder

FROM scratch
COPY --from=build /out/operator /manager
COPY --from=build /out/apiserver /apiserver
COPY --from=build /out/recorder /recorder
USER 65532:65532
ENTRYPOINT ["/manager"]
