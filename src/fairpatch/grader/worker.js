// Runs JavaScript and TypeScript probes beside the submission, as its user. worker.py has the protocol.
//
// Prototype pollution is a common flaw to test for, and it lasts as long as this process does. So
// replies are written by hand, from own properties alone. The project's own Node runs this, so it keeps to Node 10.

"use strict";

const fs = require("fs");
const Module = require("module");
const path = require("path");
const { pathToFileURL } = require("url");
const { types } = require("util");

const { defineProperty, entries } = Object;
const hasOwn = Function.call.bind(Object.prototype.hasOwnProperty);
const { parse, stringify } = JSON;
const exit = process.exit.bind(process);
const [requests, replies] = process.argv.splice(2).map(Number);
const probes = new Map();
// The error that stands for process.exit. Real code cannot catch an exit, so only a probe may.
let exited = null;
const catching = new Set();
const HAS_MODULES = parseInt(process.versions.node) >= 12;

// Python writes NaN, Infinity and integers of any length, which JSON.parse refuses or rounds.
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|-?Infinity|-?\d[\d.e+-]*/g;

function unpack(line) {
  const tag = (token) => {
    const odd = /^-?\d+$/.test(token) ? !Number.isSafeInteger(Number(token)) : /^-?[NI]/.test(token);
    return odd ? `{"$bytes":["${token}"]}` : token;
  };
  return parse(/NaN|Infinity|\d{16}/.test(line) ? line.replace(STRING_OR_NUMBER, tag) : line, revive);
}

function revive(_, value) {
  if (value === null || typeof value !== "object") return value;
  if (hasOwn(value, "$pairs")) {
    const pairs = value.$pairs;
    const own = (item) => ({ __proto__: null, value: item, configurable: true, enumerable: true, writable: true });
    if (pairs.some(([key]) => typeof key !== "string")) return new Map(pairs);
    return pairs.reduce((object, [key, item]) => defineProperty(object, key, own(item)), {});
  }
  if (!hasOwn(value, "$bytes")) return value;
  if (typeof value.$bytes === "string") return Buffer.from(value.$bytes, "base64");
  return /\d/.test(value.$bytes[0]) ? BigInt(value.$bytes[0]) : Number(value.$bytes[0]);
}

const escapeUnit = (unit) => `\\u${unit.charCodeAt(0).toString(16)}`;

function pack(value) {
  if (value === null || value === undefined) return "null";
  // Before Node 12, a lone surrogate is left as it is, and UTF-8 cannot carry one.
  if (typeof value === "string") return stringify(value).replace(/[\ud800-\udfff]/g, escapeUnit);
  if (["boolean", "number", "bigint"].includes(typeof value)) return String(value);
  if (types.isUint8Array(value) || types.isArrayBuffer(value)) {
    return `{"$bytes":"${Buffer.from(value).toString("base64")}"}`;
  }
  if (Array.isArray(value)) return `[${Array.from(value, (item) => pack(item)).join(",")}]`;
  if (types.isMap(value)) return `{"$pairs":${pack([...value])}}`;
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (kind !== "Object") throw new TypeError(`a ${kind} cannot cross between a test and a probe; use plain data`);
  if (hasOwn(value, "$bytes") || hasOwn(value, "$pairs")) return `{"$pairs":${pack(entries(value))}}`;
  return `{${entries(value).map(([key, item]) => `${pack(key)}:${pack(item)}`).join(",")}}`;
}

const fault = (kind, message) => `{"fault":${pack([kind, message])}}`;

function nameAndMessage(error) {
  if (!(error instanceof Error) && !types.isNativeError(error)) {
    return [typeof error, typeof error === "object" ? "" : String(error)];
  }
  // A class that extends Error seldom sets its name.
  return [String((error.name === "Error" && Object(error.constructor).name) || error.name), String(error.message)];
}

function classesOf(value) {
  const parent = value === Object(value) && Object.getPrototypeOf(value);
  return parent ? [Object(parent.constructor).name, ...classesOf(parent)] : [];
}

function framesOf(error) {
  return types.isNativeError(error) ? (String(error.stack).match(/(?<=^ {4})at .*/gm) || []).join("\n") : "";
}

function describe(error) {
  const place = /([^\s/(]+\.[cm]?[jt]sx?:\d+)/.exec(String(Object(error).stack));
  return nameAndMessage(error).join(": ").split("\nRequire stack")[0] + (place ? ` (${place[1]})` : "");
}

// What a `require` inside a call throws is no answer to the call.
const loadErrors = new WeakSet();
const loadModule = Module._load;
Module._load = function (...given) {
  try {
    return loadModule.apply(this, given);
  } catch (error) {
    if (error === Object(error)) loadErrors.add(error);
    throw error;
  }
};

const NOT_IMPORTED = /^ERR_(MODULE_NOT_FOUND|UNKNOWN_FILE_EXTENSION|UNSUPPORTED_DIR_IMPORT|PACKAGE_(PATH|IMPORT)_NOT_)/;

function failedToLoad(error) {
  return (
    loadErrors.has(error) ||
    (!HAS_MODULES && Object(error).message === "Not supported") ||
    (typeof Object(error).code === "string" && NOT_IMPORTED.test(error.code)) ||
    (types.isNativeError(error) && String(error.stack).includes("internal/modules/esm/"))
  );
}

let readsTypeScript = false;

async function readTypeScript() {
  if (readsTypeScript) return;
  try {
    require.resolve("tsx");
  } catch {
    throw new Error("a TypeScript probe needs tsx: add it to environment.packages");
  }
  require("tsx/cjs/api").register();
  (await import("tsx/esm/api")).register();
  readsTypeScript = true;
}

// A probe lies in the project's root while it loads, so that it imports as a file of the project would.
async function load(name, source) {
  let suffix = path.extname(name);
  if (suffix === ".js") suffix = /^(import\s*[\w{*"']|export\s)/m.test(source) ? ".mjs" : ".cjs";
  const file = path.join(process.env.APP, `${path.parse(name).name}-${process.hrtime.bigint()}${suffix}`);
  try {
    if (suffix !== ".cjs" && !HAS_MODULES) {
      return fault("load", `Node ${process.version} has no ES modules: write the probe with require and exports`);
    }
    if (suffix.endsWith("ts")) await readTypeScript();
    fs.writeFileSync(file, source, { flag: "wx" });
    const loaded = suffix === ".cjs" ? { default: require(file) } : await import(pathToFileURL(file));
    if (/\bcatch\b/.test(source)) catching.add(name);
    probes.set(name, new Map([...entries(loaded.default || {}), ...entries(loaded)]));
    return '{"value":null}';
  } catch (error) {
    return fault("load", describe(error).split(path.basename(file)).join(name));
  } finally {
    if (fs.existsSync(file)) fs.unlinkSync(file);
  }
}

async function call(name, exported, args) {
  const target = probes.get(name).get(exported);
  if (typeof target !== "function") return fault("load", `${name} exports no function ${exported}`);
  if (!args) return '{"value":null}';
  let value;
  exited = null;
  try {
    value = target(...args);
    if (types.isPromise(value) || typeof Object(value).then === "function") value = await value;
    if (exited && !catching.has(name)) throw exited;
  } catch (caught) {
    const error = (!catching.has(name) && exited) || caught;
    if (failedToLoad(error)) return fault("load", describe(error));
    const [type, message] = nameAndMessage(error);
    return `{"raised":${pack([[type, ...classesOf(error)].join("\n"), message, framesOf(error)])}}`;
  }
  try {
    return `{"value":${pack(value)}}`;
  } catch (error) {
    return fault("unreadable", describe(error));
  }
}

async function answer(line) {
  const request = unpack(line);
  const reply = hasOwn(request, "source")
    ? await load(request.probe, request.source)
    : await call(request.probe, request.function, hasOwn(request, "args") && request.args);
  const bytes = Buffer.from(`${reply}\n`);
  for (let sent = 0; sent < bytes.length; ) sent += fs.writeSync(replies, bytes, sent, bytes.length - sent);
}

// The grader sends one request and waits for its reply. Between them, a probe's servers and timers run.
const chunk = Buffer.alloc(1 << 16);

function listen(received) {
  fs.read(requests, chunk, 0, chunk.length, null, (error, size) => {
    if (error || !size) exit(0);
    const line = received + chunk.latin1Slice(0, size);
    if (chunk[size - 1] === 10) answer(line).then(() => listen(""));
    else listen(line);
  });
}

process.exit = (code) => {
  exited = Object.assign(new Error(String(code || 0)), { name: "SystemExit" });
  throw exited;
};
// In a real server, a timer fires though it does not itself keep the process alive.
setInterval(() => {}, 1 << 30);
listen("");
