// A packet as elements. Its text only ever becomes text nodes.

const TONES = ["good", "neutral", "caution", "alert"];
// Control characters, and those that turn the direction of writing.
const UNSEEN = /[\0-\x08\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(Infinity).filter(Boolean)) {
    element.append(child instanceof Node ? child : String(child).replace(UNSEEN, "\ufffd"));
  }
  return element;
}

const box = (title, tone, ...inside) =>
  el("div", { className: `box ${TONES.includes(tone) ? tone : "neutral"}` }, el("p", { className: "title" }, title), inside);
const factRow = (label, ...lines) =>
  el("div", {}, el("dt", {}, label), el("dd", {}, lines.map((line) => el("p", {}, line))));
const muted = (text) => el("p", { className: "muted" }, text);

function table(titles, rows = []) {
  const head = el("thead", {}, el("tr", {}, titles.map((title) => el("th", { scope: "col" }, title))));
  const made = el("table", {}, head, el("tbody"));
  for (const cells of rows) addRow(made, cells);
  return made;
}

// Each cell knows its column's title, since a phone shows a row as a card.
function addRow(to, cells) {
  const row = to.tBodies[0].appendChild(el("tr", {}, cells.map((cell) => el("td", {}, cell))));
  for (const cell of row.cells) cell.dataset.title = to.tHead.rows[0].cells[cell.cellIndex]?.textContent ?? "";
}

// A line of ours holds a comment of several lines as a JSON string. Here it gets its lines back,
// set apart so that they cannot pass for ours.
function withBreaks(line) {
  return line.split(/("(?:[^"\\\0-\x1f]|\\["\\n])*")$/).map((part, n) =>
    (n === 1 && JSON.parse(part).includes("\n") ? el("span", { className: "quote" }, JSON.parse(part)) : part));
}

// The fingerprints of keys and of the lock stand further down, and not on the first screen.
const withoutHashes = (line, lock) => line.replace(/the key SHA256:[\w+/]{43}/g, "a key").replaceAll(fingerprint(lock.id), `v${lock.version}`);

// The lines of report/formats/lines.py. A kind that this desk does not know is shown as text.
function pageOf(lines, className) {
  const open = [el("div", { className })];
  const last = (tag, make) => {
    const found = open.at(-1).lastElementChild;
    return found?.localName === tag ? found : open.at(-1).appendChild(make());
  };
  for (const [kind, ...texts] of lines) {
    if (kind === "box" && open.length < 10) open.push(open.at(-1).appendChild(box(texts[0], texts[1])));
    else if (kind === "end" && open.length > 1) open.pop();
    else if (kind === "fact") last("dl", () => el("dl")).append(factRow(texts[0], texts.slice(1).map((t) => el("span", { className: "line" }, withBreaks(t)))));
    else if (kind === "item") last("ul", () => el("ul")).append(el("li", {}, withBreaks(texts.join(" "))));
    else if (kind === "head") open.at(-1).append(table(texts));
    else if (kind === "row") addRow(last("table", () => table([])), texts);
    else open.at(-1).append(el("p", {}, texts.join(" ")));
  }
  return open[0];
}

function byline(lock) {
  const people = lock.plan.get("people");
  const named = [["Student", people?.get("student")], ["Supervisor", people?.get("supervisor")]];
  return named.filter(([, name]) => name).map((pair) => pair.join(": ")).join(" · ");
}

function headerOf(packet) {
  const { lock } = packet;
  return [
    el("p", { className: "kicker" }, `${packet.study} · Evaluation plan · version ${lock.version}`),
    el("h1", { id: "question", dir: "auto", tabIndex: -1 }, lock.plan.get("question")),
    el("p", { className: "byline" }, byline(lock)),
    el("div", { id: "notices" }),
  ];
}

// What the supervisor must know before reading on. `key` is the fingerprint of theirs, if it is open.
function noticesOf(packet, key) {
  const [first] = packet.locks;
  const unseen = [...filesOf(packet.lock)].filter(([, stated]) => !packet.texts.has(stated));
  const why = packet.head
    ? "They stayed out of the packet because they may hold rows of data. Ask to see them."
    : "A lock file holds no code and no prompts. Ask for a packet.";
  const own = (lock) => packet.signed.some((each) => String(each.version) === lock.version && each.key === key);
  const byOthers = key && packet.signed.length && first.version > 1 && !own(first);
  // A packet of format 2 names the approving key only within its sentence.
  const isYours = key && (packet.approval_key === undefined ? packet.approval?.includes(key) : packet.approval_key === key);
  const approval = packet.approval && (isYours ? "signed with your key" : withoutHashes(packet.approval, packet.lock));
  return [
    unseen.length && el("div", { id: "unseen" }, box("Unseen files", "caution",
      el("ul", {}, unseen.map(([path]) => el("li", {}, path))), el("p", {}, `An approval covers these files too. ${why}`))),
    (packet.lacksChanges || byOthers) && box("Earlier changes are not shown", "caution", el("p", {},
      `This file does not show all that changed up to version ${first.version}. `,
      byOthers ? "That version was signed with another key than yours." : "Unless you have read that, ask for a packet from a current evalplan.")),
    el("dl", {},
      approval && factRow("Approval", withBreaks(`By the student's copy: ${approval}`)),
      packet.request && factRow("Asks for", `The sealed test labels, for the predictions of run ${packet.request.run}.`),
    ),
  ];
}

function resultOf({ result, lock }) {
  return result && [
    el("h2", {}, `The result of run ${result.run}`),
    muted("As the student's copy reports it. An examiner recomputes it with planner verify."),
    pageOf(result.page.map((line) => line.map((text) => withoutHashes(text, lock))), "result"),
  ];
}

function changesOf({ locks, texts, lacksChanges }) {
  const since = locks[0].version === "1" ? "the first lock" : `the last ${lacksChanges ? "that was approved" : "with a signed decision"}`;
  return locks.length > 1 && [
    el("h2", {}, `Changes since version ${locks[0].version}`),
    muted(`Version ${locks[0].version} is ${since}. This page works out the changes from the locks themselves.`),
    el("div", { id: "changes" }, locks.slice(1).map((_, n) => amendmentOf(locks.slice(0, n + 2), texts))),
  ];
}

// Shows how the last of `locks` differs from the one before it, and why.
function amendmentOf(locks, texts) {
  const [earlier, lock] = locks.slice(-2);
  const [rows, files, revision] = [valueChanges(earlier, lock), fileChanges(locks, texts), lock.keys.get("revision")];
  const late = revision.get("after_results") === "true";
  const tags = { " ": "span", "-": "del", "+": "ins" };
  const said = (label, key) => revision.get(key) && factRow(label, el("span", { className: "typed" }, revision.get(key)));
  return box(`Version ${lock.version}, made ${late ? "after results existed" : "before any results"}`, late ? "alert" : "neutral",
    el("dl", {}, said("Reason", "reason"), said("Expected effect", "effect")),
    rows.length && table(["Key", "Before", "After"], rows),
    !rows.length && !files.length && el("p", {}, "The plan, the values of its data and its code are the same."),
    files.map(({ path, state, lines }) => {
      if (!lines) return el("p", {}, `${path} ${state}. It may hold rows, so the change is not shown.`);
      const shown = lines.map(([mark, line]) => el(tags[mark], {}, `${mark} ${line}\n`));
      return el("details", { open: true }, el("summary", {}, `${path} ${state}`), el("pre", {}, shown));
    }),
  );
}

// A prompt is the method, so it lies open. Code opens on request.
function readableFilesOf({ lock, texts }) {
  const sent = [...filesOf(lock)].filter(([, stated]) => texts.has(stated));
  const shown = (isCode) => sent.filter(([path]) => path.endsWith(".py") === isCode).map(([path, stated]) =>
    el("details", { open: !isCode }, el("summary", {}, path), el("pre", {}, texts.get(stated).replaceAll("\r\n", "\n"))));
  const [prompts, code] = [shown(false), shown(true)];
  return [
    prompts.length && [el("h2", {}, "The prompts"), el("div", { id: "prompts" }, prompts)],
    code.length && [el("h2", {}, "The student's code"), el("div", { id: "code" }, code)],
  ];
}

function planOf({ lock }) {
  return [
    el("h2", {}, "The plan"),
    lock.page && muted("These words are part of the lock, as the student's copy wrote it. The keys below your decision are what runs."),
    lock.page ? pageOf(lock.page, "plain") : olderLock(lock),
  ];
}

function keysOf({ lock }) {
  const rows = Array.from(leaves(lock.plan), ([path, value]) => [path.join("."), value, meaning(path)]);
  const others = new Map([...lock.keys].filter(([key]) => key !== "plan"));
  const rest = el("details", { id: "other-keys" }, el("summary", {}, "The lock's other keys: data, folds, warnings and versions"));
  // There may be very many, so they are laid out only when asked for.
  const fill = () => rest.append(table(["Key", "Value"], Array.from(leaves(others), ([path, value]) => [path.join("."), value])));
  rest.addEventListener("toggle", fill, { once: true });
  return [
    el("h2", {}, "Every key of the plan"),
    muted("This page reads them from the bytes that you sign. They are what runs, whatever any text above says."),
    el("div", { id: "keys" }, table(["Key", "Value", "Means"], rows)),
    rest,
  ];
}

function recordOf({ lock, locks, head, request, history }) {
  const code = (text, id = "") => el("code", id ? { id } : {}, text);
  return [
    history.length && [
      el("h2", {}, "History"),
      muted("By the student's copy."),
      el("ol", { id: "history" }, history.map((line) => el("li", {}, withBreaks(line)))),
    ],
    el("h2", {}, "Fingerprints"),
    el("dl", {},
      factRow("This version", code(fingerprint(lock.id), "fingerprint")),
      locks.slice(0, -1).map((each) => factRow(`Version ${each.version}`, code(fingerprint(each.id)))),
      request && factRow("Predictions", code(fingerprint(request.predictions))),
      head && factRow("Ledger head", code(head)),
    ),
    el("footer", {}, `Lock ${lock.id}`),
  ];
}

function olderLock({ keys }) {
  const revision = keys.get("revision");
  const [warnings, history] = [keys.get("warnings") ?? [], keys.get("history") ?? []];
  const answer = (finding) => (finding.get("reason") ? ` The author's reason: ${finding.get("reason")}` : "");
  const when = revision?.get("after_results") === "true" ? "after results existed" : "before any results";
  return pageOf([
    ["text", "An earlier release wrote this lock, with no page in plain words. Its keys are explained below."],
    ...(revision ? [["fact", "Revision", `Made ${when}: ${revision.get("reason")}`]] : []),
    ["fact", "Features", spelled(keys.get("data")?.get("features"))],
    ["box", "Plan check", "neutral"], ...warnings.map((each) => ["item", each.get("message") + answer(each)]), ["end"],
    ...(history.length ? [["box", "Earlier history", "neutral"], ...history.map((line) => ["item", line])] : []),
  ], "older");
}

// A lock without plain words has only its keys to show, so they come before the decision.
function documentOf(packet, decision) {
  const keys = keysOf(packet);
  const reading = [headerOf(packet), resultOf(packet), changesOf(packet), planOf(packet), readableFilesOf(packet)];
  const record = recordOf(packet);
  return el("div", {}, reading, packet.lock.page ? [decision, keys] : [keys, decision], record);
}
