markers: [CMakeLists.txt, Makefile, makefile, GNUmakefile, configure.ac, meson.build]
suffixes: [.cc, .cpp, .cxx, .hh, .hpp, .hxx]
also_suffixes: [.h]
tests: ["test/*.c*", "tests/*.c*", "test*.cc", "test*.cpp", "*test.cc", "*test.cpp", "*tests.cpp"]
probe: cpp/scaffold/probe.cpp
layouts_from: c
