version: "2"

linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, misspell, nolintlint, revive, unconvert]
  settings:
    revive:
      enable-default-rules: true
      rules:
        - {name: empty-block, disabled: true} # loops whose condition does the work
    errorlint:
      errorf: false # text from the network is quoted, not wrapped
    misspell:
      ignore-rules: [neighbour]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: a core is given the time
        - pattern: ^rand\.(Int|Uint|Float|Norm|Exp|Perm|Shuffle|N$)
          msg: a core is given its randomness
    # The layers of docs/internals/architecture.md. A package imports from its own and those below.
    depguard:
      rules:
        core:
          list-mode: lax
          files: ["!$test", "**/{bitpack,fixed,light}/*.go", "**/internal/core/**"]
          allow: [net/netip, github.com/warren/warren/bitpack$, github.com/warren/warren/internal/core/]
          deny:
            - {pkg: net, desc: the core does no I/O}
            - {pkg: os, desc: the core does no I/O}
            - {pkg: log, desc: the core does no I/O}
            - {pkg: syscall, desc: the core does no I/O}
            - {pkg: crypto/rand, desc: the core is given its randomness}
            - {pkg: github.com, desc: the core needs only itself and the standard library}
            - {pkg: golang.org, desc: the core needs only itself and the standard library}
        proto:
          list-mode: lax
          files: ["!$test", "**/{bitpack,fixed,light}/*.go", "**/internal/core/proto/**"]
          allow: [github.com/warren/warren/internal/core/proto/]
          deny:
            - {pkg: github.com/warren/warren/internal, desc: it belongs to a higher layer}
        parts:
          list-mode: lax
          files: ["!$test", "**/internal/core/{entity,net,room}/**"]
          deny:
            - {pkg: github.com/warren/warren/internal/core/host, desc: it belongs to a higher layer}
            - {pkg: github.com/warren/warren/internal/core/member, desc: it belongs to a higher layer}
        io:
          list-mode: lax
          files: ["!$test", "**/internal/{client,path,server}/**"]
          deny:
            - {pkg: github.com/warren/warren$, desc: it belongs to a higher layer}
            - {pkg: github.com/warren/warren/server, desc: it belongs to a higher layer}
            - {pkg: github.com/warren/warren/warrentest, desc: it belongs to a higher layer}
        library:
          list-mode: lax
          files: ["!$test", "!**/cmd/**", "!**/warrentest/**", "!**/pgtest/**", "!**/sdk/internal/**", "!**/internal/lab/**"]
          deny:
            - {pkg: github.com/warren/warren/internal/lab, desc: it belongs to tests and programs}
        no-nats:
          list-mode: lax
          files: ["$all", "!**/server/*.go", "!**/internal/server/store/*/**"]
          deny:
            - {pkg: github.com/nats-io, desc: a game must not have to link it}
        games:
          list-mode: lax
          files: ["!$test", "**/examples/**", "**/internal/lab/workload/*.go"]
          allow: [github.com/warren/warren/internal/lab/workload]
          deny:
            - {pkg: github.com/warren/warren/internal, desc: a game has only the public API}
  exclusions:
    rules:
      - linters: [forbidigo]
        path-except: ^((bitpack|fixed|light)/[^/]*$|internal/core/)
      - linters: [forbidigo]
        path: _test\.go$

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
