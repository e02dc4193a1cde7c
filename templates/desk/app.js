// The two screens, the files that arrive, and the decisions.

// These are moved into each packet's page, and are out of the document while it is built.
const decisionPanel = $("decision");
const keyPanel = $("key-panel");

async function receive(files) {
  const told = [];
  let added = false;
  for (const file of files) {
    const tell = (tone, text) => told.push(el("p", { className: `box ${tone}` }, `${file.name} ${text}`));
    try {
      const kind = await kindOf(file);
      if (kind === "key") takeKeyFile(file);
      else if (kind === "labels") {
        const labels = await takeLabels(file);
        if (!(desk.open && fitsSeal(labels, desk.open))) tell("neutral", "holds sealed labels. They are ready for a packet that asks for them.");
      } else {
        const packet = await readReceived(file.name, await textOf(file, EVALPLAN.packetBytes));
        if (!addPacket(packet)) tell("neutral", "is about a lock that is in the list already, with a later packet.");
        added = true;
      }
    } catch (problem) {
      tell("alert", `was not opened. ${explained(problem)}`);
    }
  }
  keepPackets();
  keepSession();
  if (added && desk.open) go(null);
  refresh();
  $("inbox-message").replaceChildren(...told);
  told[0]?.scrollIntoView({ block: "nearest" });
}

function listInbox() {
  const states = Array.from(desk.packets.values(), (packet) => ({ packet, ...stateOf(packet) }));
  const waiting = states.filter((state) => state.waits);
  const rows = [...waiting, ...states.filter((state) => !state.waits)].map(({ packet, tone, text }) => {
    const { lock, study } = packet;
    const label = `${study}, version ${lock.version}`;
    const button = el("button", { type: "button", className: "link", id: lock.id, onclick: () => go(packet) }, label);
    const whose = [lock.plan.get("people")?.get("student"), distinction(packet)].filter(Boolean).join(" · ");
    const unsent = hasUnsentComment(notesOn(packet)) && muted("Your comment is not sent yet.");
    return [[button, whose && muted(whose)], lock.plan.get("question"), [el("span", { className: `badge ${tone}` }, text), unsent]];
  });
  $("tally").textContent = rows.length ? `Waiting for a decision: ${waiting.length} of ${rows.length}.` : "";
  $("inbox").replaceChildren(rows.length ? table(["Study", "Question", "State"], rows) : "");
}

// Each screen is a step in the browser's history, so that Back stays on the desk.
function go(packet) {
  history.pushState({ lock: packet?.lock.id }, "");
  show(packet);
}

function show(packet) {
  const left = desk.open;
  desk.open = packet;
  $("inbox-screen").hidden = Boolean(packet);
  $("packet-screen").hidden = !packet;
  $(packet ? "key-in-packet" : "key-in-list").append(keyPanel);
  for (const message of ["inbox-message", "key-message", "decision-message"]) say(message, "");
  if (!packet) {
    refresh();
    return $(left?.lock.id)?.focus();
  }
  $("document").replaceChildren(documentOf(packet, decisionPanel));
  $("comment").value = notesOn(packet).comment;
  $("labels-file").value = "";
  $("again").checked = false;
  refresh();
  scrollTo(0, 0);
  $("question").focus({ preventScroll: true });
}

// Brings the screen up to date with what the desk holds.
function refresh() {
  const packet = desk.open;
  if (!packet) return listInbox();
  const later = laterVersion(packet);
  const toLater = later && el("button", { type: "button", className: "link screen", onclick: () => go(later) }, `Open version ${later.lock.version}`);
  const replaced = later && box("A later version exists", "alert", el("p", {}, `Version ${later.lock.version} replaces this one, which can no longer be approved.`), toLater);
  const { tone, text } = stateOf(packet);
  $("notices").replaceChildren(el("div", {},
    replaced || el("p", { id: "state" }, el("span", { className: `badge ${tone}` }, text)),
    noticesOf(packet, desk.key?.fingerprint),
  ));
  refreshDecision(packet, later);
}

function refreshDecision(packet, later) {
  const { lock, result } = packet;
  const onResult = asking(packet) === "comment";
  $("for-result").hidden = !result;
  const told = lock.plan.get("hypotheses")?.size
    ? "the verdict and the status of each hypothesis above"
    : `the verdict ${result?.verdict.replaceAll("_", " ")} and the status ${result?.status}`;
  $("acknowledges").textContent = result ? `You confirm that you were told of run ${result.run}, with ${told}.` : "";
  if (onResult) $("acknowledges").append(" Asking for changes sends your comment on the result, and leaves the approval of the plan alone.");
  if (onResult && !packet.approval_key) $("acknowledges").append(" If the student recorded an approval without your signature, your comment is shown beside it.");
  const place = $(onResult ? "for-result" : "for-plan");
  if (!place.contains($("request-changes"))) place.append($("request-changes"));
  // Beside a result, an approval is offered only to a supervisor whose signature it lacks.
  const signed = packet.signed.some((each) => String(each.version) === lock.version && each.approves);
  $("for-plan").hidden = onResult && signed && (!desk.key || ownDecision(packet) === "approval");
  $("approves").textContent = later
    ? `Version ${later.lock.version} replaces this one. Decide on that.`
    : `Approving signs version ${lock.version}, with the fingerprint ${fingerprint(lock.id)}.${onResult ? "" : " Asking for changes withdraws any approval of it."}`;
  // A decision is signed once. Another name or comment makes it a new one.
  for (const [button, kind] of Object.entries(buttonsFor(packet))) {
    const sent = lastSent(packet, kind);
    const same = sent?.kind === kind && sent.by === session.name.trim() && sent.comment === notesOn(packet).comment.trim();
    $(button).disabled = same || (Boolean(later) && subjectOf(packet, kind) === "plan");
  }
  refreshLabels(packet, Boolean(later));
  const last = repeatable(packet);
  $("save-again").hidden = !last;
  $("save-again").textContent = last ? `Save ${last.file} again` : "";
}

// Once an approved plan has a result, a request for changes is a comment on that result.
const asking = (packet) => (packet.result && !packet.awaits.includes("approval") ? "comment" : "changes");
const buttonsFor = (packet) => ({ approve: "approval", "request-changes": asking(packet), acknowledge: "acknowledgement", release: "release" });

function repeatable(packet) {
  const last = notesOn(packet).sent.at(-1);
  return last && !laterVersion(packet) && last === lastSent(packet, last.kind) ? last : null;
}

async function signAndSave(packet, { kind, by, comment, file }) {
  const labels = kind === "release" ? labelsFor(packet) : null;
  if (kind === "release" && !labels) throw new Refusal("Choose your labels file first.");
  save(file, await DECISIONS[kind](openedKey(), packet, by, comment, labels));
  if (labels) noteRelease(packet, labels);
  return `${OUTCOMES[kind]}. Send ${file} from your downloads to the student.`;
}

for (const button of ["approve", "request-changes", "acknowledge", "release"]) {
  on(button, "click", "decision-message", async () => {
    const packet = desk.open;
    const [kind, notes] = [buttonsFor(packet)[button], notesOn(packet)];
    const parts = [packet.study, `v${packet.lock.version}`, distinction(packet), kind, kind !== "release" && "sig"];
    const file = parts.filter(Boolean).join(".").replace(/[^\p{L}\p{N}._-]/gu, "_");
    noteTyping();
    const decision = { kind, file, subject: subjectOf(packet, kind), by: session.name.trim(), comment: notes.comment.trim() };
    const told = await signAndSave(packet, decision);
    notes.sent.push(decision);
    remember(packet, decision);
    keepSession();
    refresh();
    $("decision-message").focus();
    return told;
  });
}
on("save-again", "click", "decision-message", () => signAndSave(desk.open, repeatable(desk.open)));

function noteTyping() {
  session.name = $("name").value;
  notesOn(desk.open).comment = $("comment").value;
  keepSession();
}

for (const field of ["name", "comment"]) {
  $(field).addEventListener("input", () => {
    noteTyping();
    refreshDecision(desk.open, laterVersion(desk.open));
  });
}

$("packets").addEventListener("change", async ({ target }) => {
  await receive([...target.files]);
  target.value = "";
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  const files = [...event.dataTransfer.files];
  if (!files.length && event.target.matches("textarea, input")) return;
  event.preventDefault();
  if (files.length) receive(files);
});
for (const id of ["back", "back-again"]) $(id).addEventListener("click", () => go(null));
$("to-decision").addEventListener("click", () => {
  decisionPanel.scrollIntoView();
  decisionPanel.focus({ preventScroll: true });
});
$("print").addEventListener("click", () => print());
addEventListener("popstate", ({ state }) => show(desk.packets.get(state?.lock) ?? null));
addEventListener("beforeunload", (event) => {
  if (hasUnfinishedWork()) event.preventDefault();
});

// After a reload, or Back and Forward, the desk is as it was. A new visit starts empty.
async function start() {
  if (!history.state) {
    history.replaceState({}, "");
    keepSession();
    return keepPackets();
  }
  document.body.ariaBusy = "true";
  Object.assign(session, kept("session"));
  $("name").value = session.name;
  for (const { name, text } of kept("packets") ?? []) addPacket(await readReceived(name, text));
  show(desk.packets.get(history.state.lock) ?? null);
  document.body.ariaBusy = null;
  const missing = Object.entries(session.notes).some(([id, notes]) => !desk.packets.has(id) && hasUnsentComment(notes));
  if (missing) say("inbox-message", "Drop the packets in again. Your comments on them are kept.", "neutral");
}

start();
