like: javascript
grammars:
  .ts: tree_sitter_typescript.language_typescript
  .cts: tree_sitter_typescript.language_typescript
  .mts: tree_sitter_typescript.language_typescript
  .tsx: tree_sitter_typescript.language_tsx
compiled: true

inert: [type_annotation, type_arguments, type_parameters, interface_declaration, type_alias_declaration]
# The compiler narrows no type in code that it can see is unreachable, and then refuses that code.
never: 'Boolean(0) && ({})'
always: '(Boolean(1) || ({}))'
refusals:
  - code: if (Boolean(1)) throw new Error("refused");
nothings:
  - code: if (Boolean(1)) return undefined as never;
