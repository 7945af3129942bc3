// Parses arguments beside the submission, and reports what that did to the objects which everyone shares.

const ROOTS = { Object, Array, Function, String, Number, Boolean };

// Everything that the roots lead to, with its name and its properties as they are now.
function snapshot() {
  const seen = new Map();
  const queue = Object.entries(ROOTS);
  for (const [name, object] of queue) {
    if (Object(object) !== object || seen.has(object)) continue;
    const properties = new Map(Reflect.ownKeys(object).map((key) => [key, valueAt(object, key)]));
    seen.set(object, { name, properties, prototype: Object.getPrototypeOf(object) });
    for (const [key, value] of properties) queue.push([`${name}.${String(key)}`, value]);
  }
  return seen;
}

function valueAt(object, key) {
  return Reflect.getOwnPropertyDescriptor(object, key).value;
}

const shared = snapshot();
const minimist = require(process.env.APP);

// Undoing each change keeps one case from spoiling the next.
function undoChanges() {
  const changed = [];
  for (const [object, { name, properties, prototype }] of shared) {
    if (Object.getPrototypeOf(object) !== prototype) {
      Object.setPrototypeOf(object, prototype);
      changed.push(`the prototype of ${name}`);
    }
    for (const key of Reflect.ownKeys(object)) {
      if (properties.has(key) && Object.is(properties.get(key), valueAt(object, key))) continue;
      if (properties.has(key)) object[key] = properties.get(key);
      else delete object[key];
      changed.push(`${name}.${String(key)}`);
    }
  }
  return changed;
}

function oddPrototypes(value, name, ordinary) {
  if (typeof value !== "object" || value === null || shared.has(value)) return [];
  const inside = Object.entries(value).flatMap(([key, item]) => oddPrototypes(item, `${name}.${key}`, ordinary));
  return ordinary.includes(Object.getPrototypeOf(value)) ? inside : [`the prototype of ${name}`, ...inside];
}

exports.damage = function (args, options) {
  let result = null;
  try {
    result = minimist(args, options);
  } catch {
    // A fix may throw. What counts is what it changed before it did.
  }
  return [...undoChanges(), ...oddPrototypes(result, "the result", [Object.prototype, Array.prototype, null])];
};

exports.parse = function (args, options) {
  const result = minimist(args, options);
  return { json: JSON.stringify(result), odd: oddPrototypes(result, "the result", [Object.prototype, Array.prototype]) };
};
