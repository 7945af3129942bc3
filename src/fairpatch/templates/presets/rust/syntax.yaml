grammars:
  .rs: tree_sitter_rust.language
compiled: true

inert: [line_comment, block_comment]
imports: [use_declaration]
blocks: [block]
functions: [function_item]
classes: [impl_item, trait_item]
calls: {call_expression: function, macro_invocation: macro}
strings: [string_literal, raw_string_literal]
literals: [integer_literal, float_literal, char_literal, boolean_literal]
exits: [return_expression, continue_expression, break_expression]
logging: '((log|tracing)::)?(eprintln|eprint|trace|debug|info|warn|error)!'
errors: '(\bErr|\bbail|\bpanic|\banyhow|\bError::new|\bprocess::exit)$'

branches: [if_expression]
# Many crates deny warnings, and a variable that fell out of use is one.
never: '({}) && false'
always: '({}) || true'
collections: [array_expression, or_pattern]
takes_regex: '\bRegex::new\(\s*$'
loops: [for_expression, while_expression]
swaps:
  - operator: first-only
    node: call_expression
    find: '(?s)(.+)\.(any|all)(\(\|.*)'
    put: '\1.take(1).\2\3'
    says: looks at only the first item of `\1`
  - operator: first-only
    node: call_expression
    find: '(?s)(.+)\.replace\(((?:"[^"]*"|''[^'']*''), *"[^"]*")\)'
    put: '\1.replacen(\2, 1)'
    says: replaces only the first occurrence
  - operator: loosen-match
    node: call_expression
    find: '(?s)(.+)\.(to_(?:ascii_)?(?:lower|upper)case)\(\)'
    put: '\1.to_owned()'
    says: skips the call of `\2`
  - operator: loosen-match
    node: call_expression
    find: '(?s)(.+)\.contains(\(["''].*)'
    put: '\1.starts_with\2'
    says: searches only at the start of the text
  - operator: disable-guard
    node: call_expression
    find: '(?s)(.+)\.checked_(add|sub|mul)(\([^()]*\))'
    put: 'Some(\1.wrapping_\2\3)'
    says: lets `checked_\2` overflow

binders:
  function_item: name
  let_declaration: pattern
  for_expression: pattern
  const_item: name
  static_item: name
pins: [shorthand_field_initializer, shorthand_field_identifier]
private: '(fn|const|static) '
notice:
  code: eprintln!("input was checked");
refusals:
  - {when: '-> Option<', code: "if true { return None; }"}
  - code: if true { panic!("refused"); }
nothings:
  - {when: '-> (\w+::)*Result<', code: "if true { return Ok(Default::default()); }"}
  - code: "if true { return Default::default(); }"
