source: internal/names/names.go
files:
  go.mod: |
    module example.invalid/shelf

    go 1.19
  internal/names/names.go: |
    package names

    import (
    	"io/fs"
    	"strings"
    )

    var ErrName = fs.ErrInvalid

    func Locate(root, name string) (string, error) {
    	GUARD
    	if strings.HasPrefix(name, "/") {
    		return name, nil
    	}
    	return root + "/" + name, nil
    }
  internal/names/names_test.go: |
    package names

    import "testing"

    func TestLocate(t *testing.T) {
    	if path, _ := Locate("/srv", "a.txt"); path != "/srv/a.txt" {
    		t.Fatal(path)
    	}
    }
suite: ["example.invalid/shelf/internal/names::TestLocate"]
guards:
  upstream: 'if strings.Contains("/"+name+"/", "/../") { return "", ErrName }'
  reference: 'if strings.HasPrefix(name, "/") || strings.Contains("/"+name+"/", "/../") { return "", ErrName }'
  accept: 'if !fs.ValidPath(name) { return "", ErrName }'
  reject: 'if strings.HasPrefix(name, "/") || strings.HasPrefix(name, "../") { return "", ErrName }'
probe:
  probe.go: |
    package main

    import (
    	"fmt"
    	"os"

    	"example.invalid/shelf/internal/names"
    )

    func main() {
    	path, err := names.Locate("/srv/shelf", os.Args[1])
    	if err != nil {
    		path = "refused"
    	}
    	fmt.Print(path)
    }
