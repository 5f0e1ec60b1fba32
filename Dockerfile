# The server alone, as a static binary. docs/operating/deploying.md has the commands.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /out/warren ./cmd/warren \
    && mkdir /out/data

FROM scratch
# For ACME, a login service's keys, and a cluster whose PostgreSQL speaks TLS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/warren /warren
# A new volume takes its owner from this directory.
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
# Rooms and secrets go to /data/warren. Unlike WARREN_DATA, this default does not conflict with --database or --memory.
ENV XDG_DATA_HOME=/data WARREN_LISTEN=0.0.0.0:7450
VOLUME /data
EXPOSE 7450/tcp 7450/udp
# The server refuses to start without a key for JWTs and TLS, or --open.
ENTRYPOINT ["/warren"]
CMD ["serve"]
