source: shelf/__init__.py
files:
  pyproject.toml: |
    [project]
    name = "shelf"
    version = "1.0"
  shelf/__init__.py: |
    import posixpath


    def locate(root, name):
        GUARD
        return posixpath.join(root, name)
  tests/test_shelf.py: |
    from shelf import locate


    def test_locate():
        assert locate("/srv", "a.txt") == "/srv/a.txt"
suite: ["tests.test_shelf::test_locate"]
guards:
  upstream: 'if ".." in name.split("/"): raise ValueError("outside the shelf")'
  reference: 'if name.startswith("/") or ".." in name.split("/"): raise ValueError("outside the shelf")'
  accept: 'name = "/".join(part for part in name.split("/") if part not in ("", ".."))'
  reject: 'if name.startswith(("/", "../")): raise ValueError("bad name")'
probe:
  probe.py: |
    from shelf import locate


    def use(name):
        return locate("/srv/shelf", name)
