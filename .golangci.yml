version: "2"

run:
  tests: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck and unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - reassign
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # The tree in docs/architecture.md. In lax mode, the longest matching prefix decides.
    depguard:
      rules:
        pgsteady:
          list-mode: lax
          files: ["${base-path}/cmd/pgsteady/**", "!$test"]
          allow:
            - github.com/pgsteady/pgsteady/internal/cli
          deny:
            - &tree {pkg: github.com/pgsteady/pgsteady/internal, desc: see the tree in docs/architecture.md}
        pgsteady-agent:
          list-mode: lax
          files: ["${base-path}/cmd/pgsteady-agent/**", "!$test"]
          allow:
            - github.com/pgsteady/pgsteady/internal/agent
          deny:
            - *tree
        cli:
          list-mode: lax
          files: ["${base-path}/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/pgsteady/pgsteady/internal/agent, desc: see the tree in docs/architecture.md}
            - {pkg: github.com/pgsteady/pgsteady/internal/testing, desc: see the tree in docs/architecture.md}
        operator:
          list-mode: lax
          files: ["${base-path}/internal/operator/**", "${base-path}/internal/migrate/**", "!$test"]
          deny:
            - {pkg: github.com/pgsteady/pgsteady/internal/cli, desc: see the tree in docs/architecture.md}
            - {pkg: github.com/pgsteady/pgsteady/internal/agent, desc: see the tree in docs/architecture.md}
            - {pkg: github.com/pgsteady/pgsteady/internal/testing, desc: see the tree in docs/architecture.md}
        migrate:
          list-mode: lax
          files: ["${base-path}/internal/migrate/**", "!$test"]
          deny:
            - {pkg: github.com/pgsteady/pgsteady/internal/operator, desc: see the tree in docs/architecture.md}
        agent:
          list-mode: lax
          files: ["${base-path}/internal/agent/**", "!$test"]
          deny:
            - {pkg: github.com/pgsteady/pgsteady/internal/cli, desc: see the tree in docs/architecture.md}
            - {pkg: github.com/pgsteady/pgsteady/internal/operator, desc: see the tree in docs/architecture.md}
            - {pkg: github.com/pgsteady/pgsteady/internal/migrate, desc: see the tree in docs/architecture.md}
            - {pkg: github.com/pgsteady/pgsteady/internal/testing, desc: see the tree in docs/architecture.md}
        protocol:
          list-mode: lax
          files: ["${base-path}/internal/protocol/**", "!$test"]
          deny:
            - *tree
            - &kubernetes {pkg: k8s.io, desc: this package knows nothing of Kubernetes}
            - &sigs {pkg: sigs.k8s.io, desc: this package knows nothing of Kubernetes}
        postgres:
          list-mode: lax
          files: ["${base-path}/internal/postgres/**", "${base-path}/internal/patroni/**", "${base-path}/internal/pgbackrest/**", "${base-path}/internal/pgbouncer/**", "!$test"]
          allow:
            - github.com/pgsteady/pgsteady/internal/postgres
          deny:
            - *tree
            - *kubernetes
            - *sigs
        kube:
          list-mode: lax
          files: ["${base-path}/internal/kube/**", "!$test"]
          allow:
            - github.com/pgsteady/pgsteady/internal/kube
          deny:
            - *tree
        telemetry:
          list-mode: lax
          files: ["${base-path}/internal/telemetry/**", "!$test"]
          allow:
            - github.com/pgsteady/pgsteady/internal/telemetry
          deny:
            - *tree
        libraries:
          list-mode: lax
          files: ["${base-path}/api/**", "${base-path}/engine/**", "${base-path}/rules/**", "${base-path}/pgdrop/**", "${base-path}/deploy/**", "${base-path}/testenv/**", "!$test"]
          allow:
            - github.com/pgsteady/pgsteady/internal/kube
            - github.com/pgsteady/pgsteady/internal/postgres
            - github.com/pgsteady/pgsteady/internal/telemetry
          deny:
            - *tree
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    usetesting:
      # A test's own context is already cancelled when its cleanups run.
      context-background: false
  exclusions:
    presets: [std-error-handling]
    rules:
      # A table of subtests is long, not complex.
      - path: _test\.go
        linters: [gocognit, unparam]

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
