markers: [CMakeLists.txt, Makefile, makefile, GNUmakefile, configure.ac, meson.build]
suffixes: [.c]
also_suffixes: [.h]
tests: ["test/*.c", "tests/*.c", "test/*.sh", "tests/*.sh", "test*.c", "*_test.c", "*_tests.c"]
probe: c/scaffold/probe.c

layouts:
  - name: CTest
    when: {CMakeLists.txt: '(?i)enable_testing|include\s*\(\s*CTest', "*/CMakeLists.txt": '(?i)enable_testing'}
    run: cmake --build $BUILD && ctest --test-dir $BUILD --output-junit $REPORT
    report: junit
  - name: make check, of which only the exit status counts
    when: {"*[Mm]akefile": '(?m)^check\s*:'}
    run: make check
    report: exit-status
  - name: make test, of which only the exit status counts
    when: {"*[Mm]akefile": '(?m)^test\s*:'}
    run: make test
    report: exit-status
