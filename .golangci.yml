version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    # Imports point one way: llm, the loop, checks and the judge, spec, the rest.
    depguard:
      rules:
        core:
          files: ["${config-path}/*.go", "${config-path}/llm/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/hone/hone/llm$]
        providers:
          files: ["**/llm/**", "!$test"]
          deny:
            - {pkg: github.com/hone/hone$, desc: providers know nothing of the loop}
        criteria:
          files: ["**/check/**", "**/judge/**", "!$test"]
          deny:
            - {pkg: github.com/hone/hone/spec, desc: spec is built on this package}
        library:
          files: ["!**/internal/**", "!**/cmd/**", "!$test"]
          deny:
            - {pkg: github.com/hone/hone/internal/store, desc: the library works without a store}
            - {pkg: github.com/hone/hone/internal/service, desc: the service is built on the library}
        entrances:
          files: ["!**/cmd/**"]
          deny:
            - {pkg: github.com/hone/hone/internal/cli, desc: only the binary uses the command line}
