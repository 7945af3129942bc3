markers: [go.mod]
suffixes: [.go]
tests: ["*_test.go"]
probe: go/scaffold/probe.go

layouts:
  - name: go test
    run: go test -json -count=1 -vet=off ./... > $REPORT
    report: go-json

extras:
  - when: {go.mod: '(?m)^go 1\.[2-9]\d'}
    notes: ["go.mod asks for a newer Go than Debian's 1.19. If the build fails, set `image: golang:1-bookworm`."]
  - when: {"*.go": '(?m)^import "C"', "*/*.go": '(?m)^import "C"'}
    apt: [gcc, libc6-dev]
    variables: {CGO_ENABLED: "1"}
