# Debian 12's own `rustc` is 1.63. These are the recent ones that it keeps for building browsers.
apt: [cargo-web, rustc-web]
from_conda: {packages: [rust], apt: [gcc, libc6-dev]}
tools: rust/tools
fetch: if [ -f Cargo.toml ]; then fetch-crates; fi
freeze: '[ ! -f "$DEPS/crates.txt" ] || cat "$DEPS/crates.txt"'
variables:
  CARGO_TARGET_DIR: $HOME/target
  CARGO_NET_OFFLINE: "true"
  CARGO_INCREMENTAL: "0"
  CARGO_PROFILE_DEV_DEBUG: "0"
  # This outranks Cargo.toml and .cargo/, where a submission could turn an overflow's panic into a silent wrap.
  RUSTFLAGS: -C overflow-checks=on -C debug-assertions=on
# Cargo links each library and program here anew. One that the submission no longer builds must not stay.
build: rm -f "$CARGO_TARGET_DIR"/debug/* 2> /dev/null; cargo build --quiet --workspace $CARGO_FLAGS
drivers:
  .rs: >-
    built=$CARGO_TARGET_DIR/debug;
    crates=$(find "$built" -maxdepth 1 -name 'lib*.rlib' | sed -E 's|.*/lib(.*)\.rlib|--extern \1=&|');
    rustc --edition 2021 -C prefer-dynamic -C rpath -L "$built/deps" $crates -o "$PROGRAM" "$SOURCE"
warm_submission: cargo test --quiet --workspace --no-run $CARGO_FLAGS
clean: [/target, /Cargo.lock]
# `cargo test` builds the examples too.
test_files: [tests/*.rs, examples/*.rs]
build_files:
  Cargo.toml: '(?m)^\[.*(dependencies|features).*|^(?!(name|path|build)\b)[\w.-]+ *= *["{\[].*'
fatal_output: "thread '.*' (\\(\\d+\\) )?(panicked at|has overflowed its stack)"
report: tap
runner_files: [.cargo]
