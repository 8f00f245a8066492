version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, unconvert]
  disable: [govet] # CI runs go vet itself
  exclusions:
    presets: [std-error-handling]
  settings:
    # Imports point one way: llm, the loop, checks and the judge, spec, the rest.
    depguard:
      rules:
        core:
          files: ["${config-path}/*.go", "${config-path}/llm/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/hone/hone/internal/edit$
            - github.com/hone/hone/internal/meter$
            - github.com/hone/hone/internal/prose$
            - github.com/hone/hone/internal/small$
            - github.com/hone/hone/llm$
        prose:
          files: ["${config-path}/internal/prose/**", "${config-path}/internal/words/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/hone/hone/internal/words$
          deny:
            - {pkg: github.com/hone/hone, desc: the loop is built on this package}
        providers:
          files: ["${config-path}/llm/**", "!$test"]
          deny:
            - {pkg: github.com/hone/hone$, desc: providers know nothing of the loop}
        criteria:
          files: ["${config-path}/check/**", "${config-path}/judge/**", "!$test"]
          deny:
            - {pkg: github.com/hone/hone/spec, desc: spec is built on this package}
        library:
          files: ["!${config-path}/internal/**", "!${config-path}/cmd/**", "!$test"]
          deny:
            - {pkg: github.com/hone/hone/internal/store, desc: the library works without a store}
            - {pkg: github.com/hone/hone/internal/runner, desc: the runner is built on the library}
        operations:
          files: ["${config-path}/internal/store/**", "${config-path}/internal/runner/**", "${config-path}/internal/catalog/**", "${config-path}/internal/train/**"]
          deny:
            - {pkg: github.com/hone/hone/internal/server, desc: an entrance is built on this package}
            - {pkg: github.com/hone/hone/internal/queue, desc: an entrance is built on this package}
        entrances:
          files: ["!${config-path}/cmd/**"]
          deny:
            - {pkg: github.com/hone/hone/internal/cli$, desc: only the binary uses the command line}
