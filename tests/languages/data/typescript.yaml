source: src/index.ts
files:
  package.json: |
    {"name": "shelf", "type": "module", "main": "dist/index.js", "scripts": {"test": "node --test test/"},
     "devDependencies": {"typescript": "~5.4"}}
  tsconfig.json: |
    {"compilerOptions": {"strict": true, "module": "nodenext", "lib": ["es2020"], "outDir": "dist",
     "skipLibCheck": true}, "include": ["src"]}
  src/index.ts: |
    export function locate(root: string, name: string): string {
      GUARD
      return name.startsWith("/") ? name : `${root}/${name}`;
    }
  test/locate.test.ts: |
    import assert from "node:assert";
    import { describe, it } from "node:test";
    import { locate } from "../src/index.js";

    describe("locate", () => {
      it("joins", () => assert.equal(locate("/srv", "a.txt"), "/srv/a.txt"));
    });
suite: ["locate", "locate::joins"]
guards:
  upstream: 'if (name.split("/").includes("..")) throw new Error("outside the shelf");'
  reference: 'if (name.startsWith("/") || name.split("/").includes("..")) throw new Error("outside the shelf");'
  accept: 'name = name.split("/").filter((part) => part && part !== "..").join("/");'
  reject: 'if (/^(\.\.)?\//.test(name)) throw new Error("bad name");'
probe:
  probe.ts: |
    import { locate } from "./src/index.js";

    export async function use(name: string): Promise<string> {
      return locate("/srv/shelf", name);
    }
