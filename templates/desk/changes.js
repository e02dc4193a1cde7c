// Every key of a lock, and how two locks differ in plan, data, libraries and files. All of it is
// worked out here, as in report/lock_changes.py.

const spelled = (value) => {
  if (value === null || value === undefined) return "not set";
  if (value instanceof Map) return "{}";
  if (!Array.isArray(value)) return value;
  return `[${value.map((item) => (/^$|[,"]/.test(item) ? JSON.stringify(item) : item)).join(", ")}]`;
};

// Each value with the path of keys that leads to it. No key is known here, so none is left out.
function* leaves(value, path = []) {
  const nested = value instanceof Map ? value.size : Array.isArray(value) && !isTexts(value);
  if (!nested) yield [path, spelled(value)];
  else for (const [key, inner] of value.entries()) yield* leaves(inner, [...path, key]);
}

// Takes two maps from a field to its value, and returns each field with its values that differ.
function differing(was, now) {
  const rows = [...new Set([...was.keys(), ...now.keys()])].map((key) => [key, was.get(key) ?? "not set", now.get(key) ?? "not set"]);
  return rows.filter(([, before, after]) => before !== after);
}

function valueChanges(earlier, later) {
  const byPath = ({ plan }) => new Map(Array.from(leaves(plan), ([path, text]) => [JSON.stringify(path), text]));
  const rows = differing(byPath(earlier), byPath(later)).map(([path, ...values]) => [JSON.parse(path).join("."), ...values]);
  // An empty section that gains a key, or loses its last, needs no row of its own.
  const isSection = ([field, ...values]) =>
    values.includes("not set") && values.some((value) => ["{}", "[]"].includes(value)) && rows.some(([other]) => other.startsWith(`${field}.`));
  const inPlan = rows.filter((row) => !isSection(row));
  const inData = [...evaluationsOf(later)].flatMap(([key, now]) =>
    Array.from(dataChanges(evaluationsOf(earlier).get(key), now), ([field, ...values]) => [within(key, field), ...values]));
  return [...inPlan, ...inData, ...differing(librariesOf(earlier), librariesOf(later))];
}

// A lock of format 1 has its one evaluation at the top level.
const evaluationsOf = ({ keys }) => keys.get("evaluations") ?? new Map([["main", keys]]);

function within(evaluation, field) {
  const [hypothesis, ...dataset] = evaluation.split("/");
  const ofDataset = dataset.length ? `datasets.${dataset.join("/")}.${field}` : field;
  return hypothesis === "main" ? ofDataset : `hypotheses.${hypothesis}.${ofDataset}`;
}

function librariesOf({ keys }) {
  const versions = Array.from(keys.get("environment") ?? [], ([name, version]) => [`environment.${name}`, version]);
  const weights = (pin) => Array.from(pin.get("files"), ([name, stated]) => `${name} ${fingerprint(stated)}`).join(", ");
  return new Map([...versions, ...(keys.get("encoders") ?? []).map((pin) => [`encoder.${pin.get("model")}`, weights(pin)])]);
}

function dataFacts(data) {
  if (!data) return new Map();
  const [counts, seal] = [data.get("class_counts") ?? [], data.get("seal")];
  return new Map([
    ["data.rows", data.get("rows")],
    ["data.class_counts", counts.map((count, n) => `${data.get("classes")[n]}: ${count}`).join(", ") || null],
    ["data.feature_columns", spelled(data.get("features"))],
    ["data.sealed_labels", seal && fingerprint(seal.get("commitment"))],
  ]);
}

function howValuesDiffer(was, now, columns) {
  if (was.get("rows") !== now.get("rows")) return "other rows may have changed too";
  const [before, features] = [was, now].map((data) => new Set(data.get("features")));
  const sameFeatures = before.size === features.size && [...before].every((name) => features.has(name));
  if (sameFeatures && was.get("rows_digest") === now.get("rows_digest")) return "the same rows in another order";
  // Any change in the features alters every salted digest.
  const sameSalt = sameFeatures && !columns.some((column) => features.has(column.get("name")));
  const isUnknown = (column) => column.get("digest").startsWith("salted:") && !sameSalt;
  const names = (unknown) => columns.filter((column) => isUnknown(column) === unknown).map((column) => column.get("name")).join(", ");
  const parts = [["changed in", names(false)], ["cannot be compared in", names(true)]];
  return parts.filter(([, named]) => named).map((part) => part.join(" ")).join("; ");
}

function* dataChanges(before, after) {
  const [was, now] = [before?.get("data"), after.get("data")];
  yield* differing(dataFacts(was), dataFacts(now));
  if (!was || !now) return;
  const old = new Map(was.get("columns").map((column) => [column.get("name"), column]));
  const columns = now.get("columns").filter((column) => old.has(column.get("name")));
  const earlier = (column, key) => old.get(column.get("name")).get(key);
  const changed = columns.filter((column) => earlier(column, "digest") !== column.get("digest"));
  if (changed.length) yield ["data.values", "as locked", howValuesDiffer(was, now, changed)];
  for (const column of columns.filter((each) => earlier(each, "kind") !== each.get("kind"))) {
    yield [`data.column_types.${column.get("name")}`, earlier(column, "kind"), column.get("kind")];
  }
  if ((was.get("files_digest") ?? null) !== (now.get("files_digest") ?? null)) yield ["data.named_files", "as locked", "other files"];
  // With more or fewer rows, the folds differ as a matter of course.
  if (was.get("rows") === now.get("rows") && before.get("folds")?.get("digest") !== after.get("folds")?.get("digest")) yield ["data.folds", "as locked", "other folds"];
}

// What the plan's schema says of the deepest key on this path that it knows.
function meaning(path) {
  const options = (node) => {
    if (node?.$ref) return options(EVALPLAN.schema.$defs[node.$ref.split("/").pop()]);
    return node?.anyOf ? node.anyOf.flatMap(options) : [node];
  };
  const inside = (node, key) => {
    if (typeof key === "number") return node?.items;
    return Object.hasOwn(node?.properties ?? {}, key) ? node.properties[key] : node?.additionalProperties;
  };
  let [node, said] = [EVALPLAN.schema, ""];
  for (const key of path) {
    node = options(node).map((option) => inside(option, key)).find(Boolean);
    said = node?.description ?? said;
  }
  return said.replaceAll("`", "");
}

// Lines marked " ", "-" or "+". Very long stretches are shown as replaced whole.
function lineChanges(before, after) {
  const [old, now] = [before, after].map((text) => (text ? text.replace(/\n$/, "").split("\n") : []));
  const width = now.length + 1;
  if (old.length * width > 16e6) return [...old.map((l) => ["-", l]), ...now.map((l) => ["+", l])];
  const shared = new Uint16Array((old.length + 1) * width);
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = now.length - 1; j >= 0; j--) {
      const here = i * width + j;
      shared[here] = old[i] === now[j] ? shared[here + width + 1] + 1 : Math.max(shared[here + width], shared[here + 1]);
    }
  }
  const marked = [];
  for (let i = 0, j = 0; i < old.length || j < now.length; ) {
    if (i < old.length && old[i] === now[j]) marked.push([" ", old[i++], j++]);
    else if (j === now.length || (i < old.length && shared[(i + 1) * width + j] >= shared[i * width + j + 1])) marked.push(["-", old[i++]]);
    else marked.push(["+", now[j++]]);
  }
  return marked;
}

const filesOf = (lock) => lock.keys.get("code") ?? new Map();

// Returns each file in which the last of `locks` differs from the one before it.
function fileChanges(locks, texts) {
  const [before, after] = locks.slice(-2).map(filesOf);
  return differing(before, after).map(([path]) => {
    const state = !before.has(path) ? "is new" : after.has(path) ? "changed" : "was removed";
    const versions = locks.map((lock) => (filesOf(lock).has(path) ? texts.get(filesOf(lock).get(path)) : ""));
    // Where the version before was not sent, an earlier one still shows what is new.
    const [now, was] = [versions.pop(), versions.findLast((text) => text !== undefined)];
    return { path, state, lines: was === undefined || now === undefined ? null : lineChanges(was, now) };
  });
}
