like: c
suffixes: [.cc, .cpp, .cxx, .hh, .hpp, .hxx]
