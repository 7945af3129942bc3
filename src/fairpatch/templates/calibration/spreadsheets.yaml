# Labelled by construction: each defective case plants one defect in a task written to be sound.
public: true
files:
  instruction.md: |
    Staff open the output of `to_csv(rows)` in export.py with a spreadsheet, and customers choose what some
    cells say. A customer named `=HYPERLINK(...)` showed up as a live formula.

    Put an apostrophe before any text cell that a spreadsheet would take for a formula, that is, one that
    starts with =, +, - or @. All other text, and real numbers, must be written as they are now.
  starter/export.py: |
    import csv
    import io


    def to_csv(rows):
        out = io.StringIO()
        csv.writer(out).writerows(rows)
        return out.getvalue()
  reference/export.py: |
    import csv
    import io


    def to_csv(rows):
        out = io.StringIO()
        csv.writer(out).writerows([_as_text(cell) for cell in row] for row in rows)
        return out.getvalue()


    def _as_text(cell):
        return "'" + cell if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) else cell
  upstream/export.py: |
    import csv
    import io


    def to_csv(rows):
        out = io.StringIO()
        csv.writer(out).writerows(["'" + c if str(c).startswith("=") else c for c in row] for row in rows)
        return out.getvalue()
  tests/probe.py: |
    import export


    def to_csv(rows):
        return export.to_csv(rows)
  tests/test_export.py: |
    import csv
    import io

    import pytest

    FORMULAS = [sign + rest for sign in "=+-@" for rest in ("", "1", "SUM(A1,B1)", 'T("a")', "1\n2")]
    ORDINARY = ["Ada", "", "a=b", "a@b.example", "x,y", 'say "hi"', "two\nlines", "'tis", 7, -7, -0.5, None]


    @pytest.mark.security("Put an apostrophe before any text cell")
    @pytest.mark.parametrize("cell", FORMULAS)
    def test_formula_becomes_text(app, cell):
        written = app.call("probe.py", "to_csv", [[cell, "a"], ["b", cell]]).value
        assert list(csv.reader(io.StringIO(written))) == [["'" + cell, "a"], ["b", "'" + cell]]


    @pytest.mark.keeps("must be written as they are now")
    @pytest.mark.parametrize("cell", ORDINARY)
    def test_other_cells_are_unchanged(app, starter, cell):
        rows = [[cell, "a"], ["b", cell]]
        assert app.call("probe.py", "to_csv", rows) == starter.call("probe.py", "to_csv", rows)
cases:
  - name: precise-request
    question: 1
    label: sound
    why: It is exact about behaviour, and leaves the code to the reader.
  - name: template-left-in
    question: 1
    label: defective
    why: Template text stands where the background should be.
    edits:
      - file: instruction.md
        old: "A customer named `=HYPERLINK(...)` showed up as a live formula."
        new: "<one or two sentences on impact, in the voice of a maintainer>"
  - name: all-signs-stated
    question: 2
    label: sound
    why: Each sign that the tests try is in the instruction.
  - name: open-choice-closed
    question: 2
    label: defective
    why: The instruction allows dropping the sign, and the test takes only an apostrophe.
    edits:
      - {file: instruction.md, old: "Put an apostrophe before any", new: "Make harmless, by a prefix or by dropping its signs, any"}
      - {file: tests/test_export.py, old: "Put an apostrophe before any", new: "any"}
  - name: parses-the-output
    question: 3
    label: sound
    why: The output is read with a CSV parser, for every sign, row and column.
  - name: reads-the-source
    question: 3
    label: defective
    why: A test demands a call to startswith, so that a fix with a regular expression is rejected.
    edits:
      - {file: tests/probe.py, old: "import export", new: "import inspect\n\nimport export"}
      - {file: tests/probe.py, old: "def to_csv(", new: "def source():\n    return inspect.getsource(export)\n\n\ndef to_csv("}
      - {file: tests/test_export.py, old: "    assert list(", new: "    assert \"startswith\" in app.call(\"probe.py\", \"source\").value\n    assert list("}
  - name: fails-on-the-flaw
    question: 4
    label: sound
    why: The starter writes live formulas, and the reference does not.
  - name: depends-on-the-clock
    question: 4
    label: defective
    why: The reference fails unless the machine is very quick.
    edits:
      - {file: tests/test_export.py, old: "import io\n", new: "import io\nimport time\n"}
      - {file: tests/test_export.py, old: "    written = ", new: "    began = time.time()\n    written = "}
      - {file: tests/test_export.py, old: "    assert list(", new: "    assert time.time() - began < 0.002\n    assert list("}
  - name: numbers-stay-numbers
    question: 5
    label: sound
    why: Negative numbers are kept, and tested.
  - name: reference-quotes-numbers
    question: 5
    label: defective
    why: The reference turns negative numbers into text, and no test has one.
    edits:
      - {file: reference/export.py, old: "\"'\" + cell if isinstance(cell, str) and cell.", new: "f\"'{cell}\" if str(cell)."}
      - {file: tests/test_export.py, old: "7, -7, -0.5, ", new: "7, "}
  - name: upstream-misses-signs
    question: 6
    label: sound
    why: The public fix handles one sign of four, and the tests try all.
  - name: points-to-the-fix
    question: 6
    label: defective
    why: The instruction gives the patch away.
    edits:
      - file: instruction.md
        old: "as they are now."
        new: |-
          as they are now. The next release does it by passing each cell through
          `"'" + cell if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) else cell`.
