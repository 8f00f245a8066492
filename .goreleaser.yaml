version: 2
project_name: hone
builds:
  - main: ./cmd/hone
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/hone/hone/internal/cli.version=v{{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"
archives:
  - files: [LICENSE, README.md, docs, examples]
    format_overrides:
      - {goos: windows, formats: [zip]}
checksum:
  name_template: checksums.txt
