// What the desk holds: a packet for each lock, and what the supervisor typed and decided on it.
// The tab keeps that through a reload. It never keeps the key or the labels.

const AWAITS = { approval: "your approval", labels: "the test labels", acknowledgement: "your acknowledgement" };
const OUTCOMES = {
  approval: "Approved",
  changes: "Changes requested",
  comment: "Commented on the result",
  acknowledgement: "Acknowledged",
  release: "Labels released",
};
const desk = { key: null, packets: new Map(), open: null, labels: new Map(), packetsKept: true };
// `notes` goes by lock. `released` and `counted` go by the commitment to a set of labels.
const session = { name: "", notes: {}, released: {}, counted: {} };

// A browser may refuse to store anything, or this much.
function keep(name, value) {
  try {
    sessionStorage.setItem(`evalplan-${name}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

function kept(name) {
  try {
    return JSON.parse(sessionStorage.getItem(`evalplan-${name}`));
  } catch {
    return null;
  }
}

const keepSession = () => keep("session", session);

function keepPackets() {
  const files = Array.from(desk.packets.values(), ({ file }) => file);
  // They must leave room for what is typed.
  const small = files.reduce((sum, file) => sum + file.text.length, 0) < 2e6;
  desk.packetsKept = keep("packets", small ? files : []) && small;
}

// One lock is one row. Of two files about it, the one with the longer history is the later.
function addPacket(packet) {
  const known = desk.packets.get(packet.lock.id);
  if (known && known.history.length > packet.history.length) return false;
  // A comment that went with the last answer does not go with the next one too.
  if (known && known.head !== packet.head && !hasUnsentComment(notesOn(packet))) notesOn(packet).comment = "";
  desk.packets.set(packet.lock.id, packet);
  return true;
}

function notesOn({ lock }) {
  return (session.notes[lock.id] ??= { comment: "", sent: [] });
}

// A decision on the plan holds for every packet of its lock. The others hold for less.
function subjectOf(packet, kind) {
  if (kind === "acknowledgement") return packet.head;
  if (kind === "comment") return packet.result?.run;
  return kind === "release" ? packet.request?.predictions : "plan";
}

// Returns what the supervisor last signed on that subject in this tab.
function lastSent(packet, kind) {
  return notesOn(packet).sent.findLast((each) => each.subject === subjectOf(packet, kind));
}

// That is their decision on the plan in this tab, or else the one that the packet tells of.
function ownDecision(packet) {
  const own = packet.signed.findLast((each) => String(each.version) === packet.lock.version && each.key === desk.key?.fingerprint);
  return lastSent(packet, "approval")?.kind ?? (own && (own.approves ? "approval" : "changes"));
}

function hasUnsentComment({ comment, sent }) {
  return Boolean(comment.trim()) && sent.every((each) => each.comment !== comment.trim());
}

// Returns the newest packet here that holds a later version of this one's plan.
function laterVersion({ lock }) {
  const later = [...desk.packets.values()].filter((other) => other.replaces.includes(lock.id));
  return later.sort((a, b) => a.lock.version - b.lock.version).at(-1);
}

function stateOf(packet) {
  if (laterVersion(packet)) return { tone: "neutral", text: "Replaced by a later version" };
  const plan = ownDecision(packet);
  const done = ["comment", "acknowledgement", "release"].filter((kind) => lastSent(packet, kind));
  const answered = {
    approval: plan,
    labels: done.includes("release"),
    acknowledgement: done.includes("acknowledgement"),
  };
  const waiting = plan === "changes" ? [] : packet.awaits.filter((kind) => !answered[kind]);
  if (waiting.length) return { waits: true, tone: "caution", text: `Waits for ${waiting.map((kind) => AWAITS[kind]).join(" and ")}` };
  const outcomes = [plan, ...done].filter(Boolean).map((kind) => OUTCOMES[kind]);
  return outcomes.length ? { tone: "good", text: outcomes.join(", ") } : { tone: "neutral", text: "Needs no decision" };
}

// Two students may give their studies one name. The fingerprint then tells the locks apart.
function distinction(packet) {
  const alike = (other) => other !== packet && other.study === packet.study && other.lock.version === packet.lock.version;
  return [...desk.packets.values()].some(alike) ? fingerprint(packet.lock.id).slice(0, 9) : "";
}

function hasUnfinishedWork() {
  const packets = [...desk.packets.values()];
  return (
    Object.values(session.notes).some(hasUnsentComment) ||
    packets.some((packet) => stateOf(packet).waits) ||
    !desk.packetsKept
  );
}
