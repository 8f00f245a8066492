FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X github.com/hone/hone/internal/cli.version=$VERSION" -o /hone ./cmd/hone

# Specs can run commands, so the image has a shell. llama.cpp needs libgomp.
FROM debian:stable-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home hone && install -d -o hone /data
COPY --from=build /hone /usr/local/bin/hone
USER hone
ENV HONE_HOME=/data/home HONE_CACHE=/data/cache
VOLUME /data
WORKDIR /specs
EXPOSE 8080
ENTRYPOINT ["hone"]
CMD ["serve", "--addr", ":8080"]
