grammars:
  .go: tree_sitter_go.language
compiled: true

inert: [comment]
imports: [package_clause, import_declaration]
blocks: [block, statement_list]
functions: [function_declaration, method_declaration, func_literal]
calls: {call_expression: function}
strings: [interpreted_string_literal, raw_string_literal]
literals: [int_literal, float_literal, rune_literal, "true", "false", nil]
exits: [return_statement, continue_statement, break_statement, goto_statement]
logging: '(\w+\.)?s?log(ger|rus)?\.(?!Fatal|Panic)\w+\(|fmt\.Fprint\w*\(os\.Stderr'
errors: '(\berrors\.(New|Wrapf?)|Errorf?|\bpanic|\bFatal\w*|\bos\.Exit)$'

branches: [if_statement]
untestable: '(filepath\.(Abs|Rel)|os\.Getwd|rand\.Read)\(.*\nerr != nil\Z'
# A variable or an import that fell out of use would fail the build.
never: '({}) && false'
always: '({}) || true'
collections: [literal_value]
takes_regex: '\bregexp\.(Must)?(Compile|MatchString)\(\s*$'
takes_characters: '(\.(ContainsAny|IndexAny|Trim|TrimLeft|TrimRight)\([^()]*,|\.(ContainsRune|IndexByte|IndexRune)\()\s*$'
takes_members: '\bcase\s*$'
loops: [for_statement]
stop: break
swaps:
  - operator: first-only
    node: call_expression
    find: '(?s)(strings|bytes)\.ReplaceAll\((.*[^,\s])[,\s]*\)'
    put: '\1.Replace(\2, 1)'
    says: replaces only the first occurrence
  - operator: loosen-match
    node: selector_expression
    find: '(strings|bytes)\.Contains'
    put: '\1.HasPrefix'
    says: searches only at the start of the text
  - operator: loosen-match
    node: call_expression
    find: '(?s)strings\.(ToLower|ToUpper)\((.+)\)'
    put: 'strings.Clone(\2)'
    says: skips the call of `\1`

binders:
  function_declaration: name
  short_var_declaration: left
  range_clause: left
  var_spec: name
  const_spec: name
private: '(func )?[a-z]'
notice:
  code: println("input was checked");
refusals:
  - when: '\) \((?:\w+ )?([^,()]+), (?:\w+ )?error\)$'
    code: if true { return *new(\1), refusal.New("refused") };
    needs: import refusal "errors"
  - when: '\) (error|\(\w+ error\))$'
    code: if true { return refusal.New("refused") };
    needs: import refusal "errors"
  - code: if true { panic("refused") };
nothings:
  - when: '\) \((?:\w+ )?([^,()]+), (?:\w+ )?([^,()]+)\)$'
    code: if true { return *new(\1), *new(\2) };
  - when: '\) ([^ ()]+)$'
    code: if true { return *new(\1) };
  - code: if true { return };
