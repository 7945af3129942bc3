source: index.js
files:
  package.json: |
    {"name": "shelf", "dependencies": {"is-number": "^7"}, "devDependencies": {"tape": "^3"}}
  index.js: |
    const path = require("path");
    const isNumber = require("is-number");

    exports.locate = function (root, name) {
      GUARD
      return path.resolve(root, isNumber(name) ? `${name}.txt` : name);
    };
  test/locate.js: |
    const test = require("tape");
    const { locate } = require("..");

    test("locate", (t) => {
      t.equal(locate("/srv", "a.txt"), "/srv/a.txt");
      t.equal(locate("/srv", "7"), "/srv/7.txt");
      t.end();
    });
suite: ["locate::should be equal", "locate::should be equal #2"]
guards:
  upstream: 'if (name.split("/").includes("..")) throw new Error("outside the shelf");'
  reference: 'if (name.startsWith("/") || name.split("/").includes("..")) throw new Error("outside the shelf");'
  accept: 'name = name.split("/").filter((part) => part && part !== "..").join("/");'
  reject: 'if (/^(\.\.)?\//.test(name)) throw new Error("bad name");'
probe:
  probe.js: |
    const shelf = require(process.env.APP);

    exports.use = (name) => shelf.locate("/srv/shelf", name);
