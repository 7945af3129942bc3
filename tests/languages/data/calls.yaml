# For each suffix: a program that prints its argument; a probe, and for each of its functions what comes of calling it with "x".
.go:
  language: go
  project: {go.mod: "module example.invalid/shelf\n", internal/a/a.go: "package a\n\nconst Name = \"shelf\"\n"}
  program: |
    package main

    import "os"

    func use() {}
    func main() { os.Stdout.WriteString(os.Args[1]) }
  probe: |
    package main

    import (
    	"errors"
    	"fmt"
    	"os"
    	"time"

    	"example.invalid/shelf/internal/a"
    )

    type entry struct {
    	Name   *string
    	hidden int
    }

    func echo(value interface{}) interface{} { return value }
    func typed(small int8, names []string, raw []byte) (int8, []string, []byte, error) { return small, names, raw, nil }
    func project(string) string { fmt.Println("value n"); return a.Name }
    func record(name string) []entry { return []entry{{Name: &name}, {}} }
    func refuse(string) (string, error) { return "", errors.New("no") }
    func opaque(string) time.Time { return time.Now() }
    func overread(input []byte) []byte { return input[:2] }
    func quit(string) { os.Exit(0) }
  outcomes:
    project: [value, shelf]
    record: [value, [{Name: x}, {Name: null}]]
    refuse: [refused, "*errors.errorString"]
    opaque: [fault, unreadable]
    overread: [fault, crash]
    quit: [fault, crash]

.java:
  language: java
  project: {Shelf.java: "public class Shelf { public static String name() { return \"shelf\"; } }\n"}
  program: |
    package shelf;
    public class Main { public static void main(String[] args) { System.out.print(args[0]); } }
  probe: |
    import java.util.*;

    public class Probe {
        static class Broken { static int size = Integer.parseInt("x"); }

        static Object echo(Object value) { return value; }
        static Object typed(int small, List<String> names, byte[] raw) { return new Object[] {small, names, raw}; }
        static String project(String value) { System.out.println("value n"); return Shelf.name(); }
        static void refuse(String value) throws Exception { throw new java.io.IOException("no"); }
        static int slip(String value) { return ((String) null).length(); }
        static int deep(String value) { return deep(value) + 1; }
        static Object opaque(String value) { return new Object(); }
        static int unloadable(String value) { return Broken.size; }
        static void quit(String value) { System.exit(1); }
        static void halt(String value) { Runtime.getRuntime().halt(0); }
    }
  outcomes:
    project: [value, shelf]
    refuse: [refused, IOException]
    slip: [slip, NullPointerException]
    deep: [slip, StackOverflowError]
    opaque: [fault, unreadable]
    unloadable: [fault, load]
    quit: [refused, SystemExit]
    halt: [fault, crash]

.php:
  language: php
  project: {shelf.php: "<?php return 'shelf';", broken.php: "<?php return (;"}
  program: |
    <?php function first($all) { return $all[1]; } echo first($argv);
  probe: |
    <?php
    $name = require 'shelf.php';

    function same($value) { return $value; }
    function typed(int $small, array $names, string $raw) { return [$small, $names, $raw]; }
    function project($value) { echo "value n\n"; return $GLOBALS['name']; }
    function refuse($value) { throw new InvalidArgumentException('no'); }
    function slip($value) { return misspelt(); }
    function unimported($value) { throw new Refusal('no'); }
    function opaque($value) { return new DateTime(); }
    function unloadable($value) { require 'broken.php'; }
    function quit($value) { die('no'); }
    function exhaust($value) { ini_set('memory_limit', '8M'); return str_repeat($value, 1 << 24); }
  echo: same
  outcomes:
    project: [value, shelf]
    refuse: [refused, InvalidArgumentException]
    slip: [slip, Error]
    unimported: [slip, Error]
    opaque: [fault, unreadable]
    unloadable: [fault, load]
    quit: [refused, SystemExit]
    exhaust: [fault, crash]
    strlen: [fault, load]

.rb:
  language: ruby
  project: {lib/shelf.rb: "module Shelf; Refusal = Class.new(StandardError); end", lib/broken.rb: "raise 'at load'"}
  program: |
    print ARGV[0]
  probe: |
    require "shelf"

    def echo(value) value end
    def typed(small, names, raw) [small, names, raw] end
    def project(value) puts "value n"; Shelf.name.downcase.to_sym end
    def refuse(value) raise Shelf::Refusal, "no" end
    def slip(value) value.misspelt end
    def deep(value) deep(value) end
    def opaque(value) Object.new end
    def unloadable(value) require "broken" end
    def absent(value) require "absent" end
    def quit(value) exit 1 end
    def Shelf.require(key) raise KeyError end
    def Shelf.label() format("%s!", "shelf") end
    def format(value) Shelf.label end
    def demand(value) Shelf.require(value) end
  outcomes:
    project: [value, shelf]
    refuse: [refused, Refusal]
    slip: [slip, NoMethodError]
    deep: [slip, SystemStackError]
    opaque: [fault, unreadable]
    unloadable: [fault, load]
    absent: [fault, load]
    quit: [refused, SystemExit]
    demand: [refused, KeyError]
    format: [value, shelf!]
    puts: [fault, load]

.rs:
  language: rust
  project:
    Cargo.toml: "[package]\nname = \"shelf\"\nversion = \"1.0.0\"\n"
    src/lib.rs: "pub const NAME: &str = \"shelf\";\n"
  program: |
    pub fn first() -> String { std::env::args().nth(1).unwrap() }
    fn main() { print!("{}", first()) }
  probe: |
    pub fn echo(value: String) -> String { value }
    pub fn typed(small: i8, names: Vec<String>, raw: Vec<u8>) -> (i8, (Vec<String>, Vec<u8>)) { (small, (names, raw)) }
    pub fn project(_: String) -> Option<String> { println!("value n"); Some(shelf::NAME.into()) }
    pub fn refuse(value: String) -> Result<i32, std::num::ParseIntError> { value.parse() }
    pub fn overread(input: Vec<u8>) -> u32 { input[1].into() }
    pub fn descriptors() -> String {
        let listed = std::process::Command::new("sh").args(["-c", "ls -l /proc/$$/fd > open"]).status();
        listed.and_then(|_| std::fs::read_to_string("open")).unwrap()
    }
  outcomes:
    project: [value, shelf]
    refuse: [refused, Err]
    overread: [fault, crash]

.c:
  language: c
  project: {shelf.h: "extern const char shelf[];\n", shelf.c: "const char shelf[] = \"shelf\";\n"}
  program: |
    #include <stdio.h>
    int main(int argc, char **argv) { fputs(argv[1], stdout); }
  probe: |
    #include <stdio.h>
    #include "shelf.h"

    int echo(const char *input, size_t size, FILE *output) { return fwrite(input, 1, size, output) != size; }
    int project(const char *input, size_t size,
                FILE *output)
    {
        puts("value n");
        return fputs(shelf, output) < 0;
    }
    int refuse(const char *input, size_t size, FILE *output) { return -1; }
    int last(const char *input, size_t size, FILE *output) { return fprintf(output, "%d", input[size]) < 0; }
  outcomes:
    project: [value, shelf]
    refuse: [refused, Refusal]
    last: [value, "0"]

.cpp:
  language: cpp
  project: {}
  program: |
    #include <cstdio>
    #define START main
    int START(int, char **argv) { fputs(argv[1], stdout); }
  probe: |
    #include <cstdio>
    #include <stdexcept>

    int echo(const char *input, size_t size, std::FILE *output) { return fwrite(input, 1, size, output) != size; }
    int refuse(const char *, size_t, FILE *) { throw std::invalid_argument("no"); }
    struct BadName {};
    int own(const char *, size_t, FILE *) { throw BadName{}; }
  outcomes:
    own: [refused, BadName]
    refuse: [refused, "std::invalid_argument"]
