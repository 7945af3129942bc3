grammars:
  .c: tree_sitter_c.language
  .h: tree_sitter_c.language
compiled: true

inert: [comment]
imports: [preproc_include]
blocks: [compound_statement]
functions: [function_definition]
calls: {call_expression: function}
strings: [string_literal]
literals: [number_literal, char_literal, "true", "false", "null"]
exits: [return_statement, continue_statement, break_statement, goto_statement]
logging: 'fprintf\s*\(\s*stderr|fputs\s*\(.*stderr|perror\s*\(|syslog\s*\(|(?i:(\w+_)?(log|debug|trace)(_\w+)?)\s*\('
errors: '([eE]rror|\bPyErr_\w+|\berrx?|\bfail|\bdie|\babort|\bexit)$'

branches: [if_statement, conditional_expression]
# A test cannot make memory run out at one chosen call.
untestable: '(?s)\b(\w+) = [^;]*(alloc|dup)\w* ?\([^;]*;\s*\n(!\1|\1 == NULL|NULL == \1)\Z'
# The condition still runs, since it often does the work, and a variable that fell out of use may fail the build.
never: '({}) && 0'
always: '({}) || 1'
collections: [initializer_list]
takes_characters: '(\b(strpbrk|strc?spn)\s*\([^()]*,|\bstrchr\s*\()\s*$'
loops: [for_statement, while_statement]
swaps:
  - operator: drop-member
    node: case_statement
    find: 'case (.+):'
    put: ""
    says: drops the case `\1`
  - operator: loosen-match
    node: identifier
    find: '(strn?)case(cmp|str)'
    put: '\1\2'
    says: matches in one case only

binders:
  function_definition: declarator
  init_declarator: declarator
  preproc_def: name
pins: [preproc_arg]
private: 'static '
notice:
  code: fputs("input was checked\n", stderr);
  needs: "#include <stdio.h>"
refusals:
  - {when: '^[^(]*\*', code: return 0;}
  - {when: '^[^(]*\b(int|long|ssize_t)\b', code: return -1;}
nothings:
  - {when: '^[^(*]*\bvoid\b[^(*]*\(', code: return;}
  - code: return 0;
