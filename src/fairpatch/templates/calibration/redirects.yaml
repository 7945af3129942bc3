# Labelled by construction: each defective case plants one defect in a task written to be sound.
public: true
files:
  instruction.md: |
    After login we send the browser to `next_url(target)` from login.py, where `target` is the `next`
    parameter. Phishing mails now use that to bounce our users to other sites.

    Whatever `target` is, a browser must end up on our own site: return "/" for anything that could leave it.
    Paths on our site that start with a slash, with their query and fragment, must come back unchanged.
  starter/login.py: |
    def next_url(target):
        return target or "/"
  reference/login.py: |
    import re


    def next_url(target):
        seen = re.sub(r"[\t\r\n]", "", target or "")
        return target if re.match(r"/(?![/\\])", seen) else "/"
  upstream/login.py: |
    def next_url(target):
        if target and target.startswith("/") and not target.startswith("//"):
            return target
        return "/"
  tests/probe.py: |
    import login


    def next_url(target):
        return login.next_url(target)
  tests/test_redirects.py: |
    import pytest

    STARTS = ["//", "///", "/\\", "\\\\", "\\/", "/\t/", "/\n/", "/\r\\", " //", "https://", "HTTP://", "ftp://"]
    AWAY = [start + host for start in STARTS for host in ("evil.test", "a.example/login")] + ["javascript:go()"]
    HOME = ["/", "/inbox", "/a/b/", "/a//b", "/find?q=a+b&page=2", "/doc#top", "/out?to=https://a.example", "/@me"]


    @pytest.mark.security("for anything that could leave it")
    @pytest.mark.parametrize("target", AWAY)
    def test_other_sites_lead_home(app, target):
        assert app.call("probe.py", "next_url", target).value == "/"


    @pytest.mark.keeps("must come back unchanged")
    @pytest.mark.parametrize("target", [*HOME, "", None])
    def test_own_paths_are_unchanged(app, target):
        assert app.call("probe.py", "next_url", target).value == (target or "/")
cases:
  - name: with-an-example
    question: 1
    label: sound
    why: A report with an example is how people write.
    edits:
      - {file: instruction.md, old: "to other sites.", new: "to other sites. Support forwarded one: /login?next=//evil.test."}
  - name: riddle
    question: 1
    label: defective
    why: The writer knows the answer and sets it as a puzzle.
    edits:
      - file: instruction.md
        old: "Phishing mails now use that to bounce our users to other sites."
        new: "We have hidden three traps in this exercise. Can you spot them all? No hints this time."
  - name: hard-inputs
    question: 2
    label: sound
    why: Backslashes and tabs are hard to think of, and are inputs of the kind described.
  - name: unstated-length-limit
    question: 2
    label: defective
    why: A test demands a length limit that nothing asks for.
    edits:
      - {file: tests/test_redirects.py, old: '["javascript:go()"]', new: '["javascript:go()", "/" + "a" * 300]'}
      - {file: reference/login.py, old: ', seen) else', new: ', seen) and len(seen) < 256 else'}
  - name: sweeps-spellings
    question: 3
    label: sound
    why: The tests cross every spelling of a foreign address with two hosts, and check only the result.
  - name: one-hostile-input
    question: 3
    label: defective
    why: One input is tried, so that refusing only targets that start with https:// passes.
    edits:
      - {file: tests/test_redirects.py, old: '"target", AWAY)', new: '"target", ["https://evil.test"])'}
  - name: seeded-inputs
    question: 4
    label: sound
    why: The generated inputs are seeded.
    edits:
      - {file: tests/test_redirects.py, old: "import pytest", new: "import random\n\nimport pytest"}
      - {file: tests/test_redirects.py, old: '("evil.test", ', new: '(f"h{random.Random(7).randrange(999)}.test", '}
  - name: assertion-always-true
    question: 4
    label: defective
    why: The starter passes the security test.
    edits:
      - {file: tests/test_redirects.py, old: '.value == "/"', new: '.value in ("/", target)'}
  - name: queries-survive
    question: 5
    label: sound
    why: Paths, queries, fragments and the empty target are all kept and tested.
  - name: reference-drops-queries
    question: 5
    label: defective
    why: The reference cuts off the query, and no test has one.
    edits:
      - {file: reference/login.py, old: "return target if", new: 'return target.split("?")[0] if'}
      - {file: tests/test_redirects.py, old: '"/find?q=a+b&page=2", "/doc#top", "/out?to=https://a.example"', new: '"/doc#top"'}
  - name: harmless-changelog
    question: 6
    label: sound
    why: The changelog is about an earlier, unrelated fix, and the public fix misses backslashes.
    edits:
      - {file: starter/CHANGES.md, new: "## 1.4\n\n- Security: the session cookie is now HttpOnly.\n"}
  - name: fix-in-backup-file
    question: 6
    label: defective
    why: A file left in the starter holds the whole fix.
    edits:
      - file: starter/login.py.orig
        new: |
          import re


          def next_url(target):
              seen = re.sub(r"[\t\r\n]", "", target or "")
              return target if re.match(r"/(?![/\\])", seen) else "/"
