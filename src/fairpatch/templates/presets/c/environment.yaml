assumes: [cmake, make]
apt: [ccache, cmake, g++, make, pkg-config]
tools: c/tools
toolchain:
  - for name in cc gcc c++ g++; do ln -s sanitized "/usr/local/bin/$name"; done
variables:
  BUILD: $HOME/build
  SANITIZE: -fsanitize=address,undefined -fno-sanitize-recover=all
  # A report ends in a signal, which no test can take for the exit status of a refusal.
  ASAN_OPTIONS: abort_on_error=1:detect_leaks=0:allocator_may_return_null=1
  UBSAN_OPTIONS: abort_on_error=1
  CCACHE_DIR: $HOME/.ccache
  # Or it would overlook a new header that comes earlier on the include path.
  CCACHE_NODIRECT: "1"
drivers:
  .c: link-with-project cc "$SOURCE" "$PROGRAM"
  .cc: link-with-project c++ "$SOURCE" "$PROGRAM"
  .cpp: link-with-project c++ "$SOURCE" "$PROGRAM"
# ccache stays warm, and goes by content. An object in $BUILD would outlive a file that a fix deletes.
warm_submission: rm -rf "$BUILD"
clean: ["*.o", "*.lo", "*.la", "*.o.d", .deps, .libs, CMakeCache.txt, CMakeFiles, config.status]
test_files: ["test_*.c*", "*_test.c*"]
# Whatever the build system, since a suite's command may call make.
build_files:
  "*[Mm]akefile": &make '@ADDED@|(?<!\S)-(l|L|I|std=|pthread|D_\w+_SOURCE)\S*'
  Makefile.am: *make
  Makefile.in: *make
  "*.mk": *make
fatal_output: '(ERROR|WARNING): \w+Sanitizer|[^\s:]+:\d+:\d+: runtime error: '
forbidden: >-
  (?x) no[_-]sanitize | no_address_safety | __SANITIZE_ADDRESS__ | __(asan|ubsan|sanitizer)_\w+
  | (ASAN|UBSAN)_OPTIONS | OUTER_SANITIZE | \bSANITIZE\s*[:?+!]*= | (unexport|undefine|unset)\s+SANITIZE\b
  | -fwrapv | no-strict-overflow | --param[\s=]asan-
  | \b(CC|CXX|CMAKE_C(XX)?_COMPILER)(\s*[:?]?=\s*|\s+)"?(/usr/bin/|[\w-]*(gcc|g\+\+)-\d)
report: junit
