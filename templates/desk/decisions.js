// Each decision as the text of the file to send back. The keys are those of record/exchanged.py.

async function statement(key, packet, by, decision, facts) {
  const said = { format: EVALPLAN.format, lock: packet.lock.id, by, decision, ...facts };
  const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  const text = `${JSON.stringify(said, wellFormed, 1)}\n`;
  return (await sign(key, EVALPLAN.decision, text)) + text;
}

function required(comment) {
  if (!comment) throw new Refusal("Write in the comment what should change.");
  return comment;
}

const DECISIONS = {
  // An approval signs the lock itself. A name and a comment follow it as a statement.
  async approval(key, packet, by, comment) {
    const signature = await sign(key, EVALPLAN.approval, packet.lock.text);
    return by || comment ? signature + (await statement(key, packet, by, "approval", { comment })) : signature;
  },
  changes(key, packet, by, comment) {
    return statement(key, packet, by, "changes", { comment: required(comment) });
  },
  comment(key, packet, by, comment) {
    return statement(key, packet, by, "comment", { run: packet.result.run, comment: required(comment) });
  },
  acknowledgement(key, packet, by, comment) {
    const { run, verdict, status } = packet.result;
    return statement(key, packet, by, "acknowledgement", { head: packet.head, run, verdict, status, comment });
  },
  release(key, packet, by, comment, kept) {
    const { commitment, data, salt, labels } = kept;
    const facts = { predictions: packet.request.predictions, commitment, data, earlier: releaseNumber(kept, packet) };
    return statement(key, packet, by, "release", { ...facts, salt, labels, comment });
  },
};

function fitsSeal(kept, { lock }) {
  const seals = [...(lock.keys.get("evaluations")?.values() ?? [])].map((each) => each.get("data")?.get("seal"));
  const fits = (seal) => seal?.get("commitment") === kept.commitment && seal.get("data") === kept.data;
  return seals.length > 0 && seals.every(fits);
}

const requestOf = (packet) => ({ study: packet.study, lock: packet.lock.id, predictions: packet.request.predictions });
const sameRequest = (one, other) => one.lock === other.lock && one.predictions === other.predictions;

// Which release this is, from 0. The same lock with the same predictions is no further look.
function releaseNumber(kept, packet) {
  const found = kept.releases.findIndex((each) => sameRequest(each, requestOf(packet)));
  return found < 0 ? kept.releases.length : found;
}

function counting(kept, packet) {
  if (releaseNumber(kept, packet) < kept.releases.length) return kept;
  return { ...kept, releases: [...kept.releases, requestOf(packet)] };
}
