// What the desk holds: a packet for each lock, and what the supervisor typed and decided on it.
// The tab keeps that through a reload. It never keeps the key or the labels.
// For later days the browser keeps only which decision was signed, with no name, plan or comment.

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

function remembered({ lock }) {
  try {
    return [...JSON.parse(localStorage.getItem(`evalplan-${lock.id}`))];
  } catch {
    return [];
  }
}

function remember(packet, { kind, subject }) {
  const decision = { kind, subject, key: desk.key.fingerprint, head: packet.head, day: new Date().toLocaleDateString("sv") };
  try {
    localStorage.setItem(`evalplan-${packet.lock.id}`, JSON.stringify([...remembered(packet), decision]));
  } catch {
    // The decision is saved all the same.
  }
}

// Returns what was signed on that subject on an earlier visit. Another key's decision is not theirs.
function signedEarlier(packet, kind) {
  const isTheirs = (each) => !desk.key || each.key === desk.key.fingerprint;
  return remembered(packet).findLast((each) => each?.subject === subjectOf(packet, kind) && isTheirs(each));
}

// That is their decision on the plan in this tab, or else on this very packet, or else the one that
// the packet tells of, or else one on another file with this lock.
function ownDecision(packet) {
  const own = packet.signed.findLast((each) => String(each.version) === packet.lock.version && each.key === desk.key?.fingerprint);
  const told = own && (own.approves ? "approval" : "changes");
  const earlier = signedEarlier(packet, "approval");
  const known = earlier && (!told || earlier.head === packet.head) ? earlier.kind : told;
  return lastSent(packet, "approval")?.kind ?? known;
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
  const done = ["comment", "acknowledgement", "release"].filter((kind) => lastSent(packet, kind) ?? signedEarlier(packet, kind));
  const answered = {
    approval: plan,
    labels: done.includes("release"),
    acknowledgement: done.includes("acknowledgement"),
  };
  const waiting = plan === "changes" ? [] : packet.awaits.filter((kind) => !answered[kind]);
  if (waiting.length) return { waits: true, tone: "caution", text: `Waits for ${waiting.map((kind) => AWAITS[kind]).join(" and ")}` };
  const outcomes = [plan, ...done].filter(Boolean).map((kind) => OUTCOMES[kind]);
  if (!outcomes.length) return { tone: "neutral", text: "Needs no decision" };
  // The student may never have got that answer, so the supervisor can see how old it is.
  const last = notesOn(packet).sent.length ? null : signedEarlier(packet, done.at(-1) ?? "approval");
  return { tone: "good", text: outcomes.join(", ") + (last ? ` on ${last.day}` : "") };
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
