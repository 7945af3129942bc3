# With a compiler, since many gems have a part in C.
apt: [g++, make, ruby, ruby-dev]
toolchain:
  # A project's tests often start by asking Bundler for every gem of its Gemfile, linters and all.
  # Here task.yaml says which there are, so Bundler is left with nothing to do but load the project.
  - >-
    mkdir -p "$DEPS/lib/bundler" && cd "$DEPS/lib" &&
    echo 'require "bundler"' | tee bundler/setup.rb > bundler/gem_tasks.rb &&
    echo 'module Bundler; BundlerError = Class.new(StandardError); def self.setup(*) end;
    def self.require(*) Dir["lib/*.rb"].sort.each { |file| Kernel.require File.expand_path(file) } end end' > bundler.rb
tools: ruby/tools
install: gem-tree install "$PACKAGES"
freeze: gem-tree freeze
variables:
  PATH: $DEPS/gems/bin:$PATH
  GEM_HOME: $DEPS/gems
  RUBYLIB: $DEPS/lib:$APP/lib
drivers:
  .rb: printf '#!/bin/sh\nexec ruby %q "$@"\n' "$SOURCE" > "$PROGRAM" && chmod +x "$PROGRAM"
clean: [/vendor/bundle, /.bundle, /coverage, "*.gem", "*.o", "/ext/*/Makefile"]
test_files: ["*_spec.rb", "*_test.rb", "test_*.rb", "spec_*.rb"]
fatal_output: '(?m)^\S+\.rb:\d+:in .*\((\w+::)*[A-Z]\w*\)$|\[BUG\] '
report: junit
runner_files: [.rspec, .rspec-local, .simplecov, Gemfile, Rakefile, "*.gemspec", extconf.rb]
# On the load path, one of these would be loaded in the runner's place, or as its plugin.
runner_shadows: [minitest, minitest.rb, rspec, rspec.rb, /lib/test, test-unit.rb, "/lib/rubygems*"]
