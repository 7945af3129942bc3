like: c
grammars:
  .cpp: tree_sitter_cpp.language
  .cc: tree_sitter_cpp.language
  .cxx: tree_sitter_cpp.language
  .hpp: tree_sitter_cpp.language
  .hh: tree_sitter_cpp.language
  .hxx: tree_sitter_cpp.language
  .h: tree_sitter_cpp.language

imports: [using_declaration]
classes: [field_declaration_list]
strings: [raw_string_literal]
throws: [throw_statement]
logging: '(std::)?(cerr|clog)\b|(std::)?fprintf\s*\(\s*stderr|D?LOG\b|spdlog::'

takes_regex: '\bregex( \w+)?[({]\s*$'
takes_characters: '(\bfind_(first|last)_(not_)?of\(|\b(strpbrk|strc?spn)\s*\([^()]*,|\bstrchr\s*\()\s*$'
loops: [for_range_loop]
swaps:
  - operator: loosen-match
    node: identifier
    find: regex_match
    put: regex_search
    says: matches any part of the text

binders: {for_range_loop: declarator}
other_exceptions: [std::runtime_error, std::logic_error]
refusals:
  - code: throw std::runtime_error("refused");
    needs: "#include <stdexcept>"
nothings:
  - {when: '^[^(*]*\bvoid\b[^(*]*\(', code: return;}
  - code: return {};
