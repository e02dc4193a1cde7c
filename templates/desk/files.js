// Packets, locks and the keeper's labels, checked as they are read.

const LOCK_HEADING = /^# A locked evaluation plan\. [ -~]*\n# To read it [ -~]*\n/;
const PAGE_OPENING = "\n# The same in plain words, for the supervisor's desk. The keys above are what runs.\n";
const AGAIN = "Ask the student for a new one.";
const isDigest = (value) => /^sha256:[0-9a-f]{64}$/.test(value) && typeof value === "string";
const isTexts = (value) => Array.isArray(value) && value.every((each) => typeof each === "string");
const isPage = (value) => Array.isArray(value) && value.every(isTexts);

async function textOf(file, mostBytes) {
  if (file.size > mostBytes) throw new Refusal(`It passes the limit of ${mostBytes / 1e6} MB.`);
  return (await file.text()).replaceAll("\r\n", "\n");
}

function refuseNewer(format) {
  if (Number(format) > EVALPLAN.format) {
    throw new Refusal(`It has format ${format}, and this desk reads up to ${EVALPLAN.format}. Get a newer desk.`);
  }
}

async function readLock(text) {
  const heading = LOCK_HEADING.exec(text);
  if (!heading) throw new Refusal(`It holds no lock. ${AGAIN}`);
  const cut = text.indexOf(PAGE_OPENING);
  const keys = readYaml(text.slice(heading[0].length, cut < 0 ? undefined : cut + 1));
  refuseNewer(keys.get("format"));
  const page = cut < 0 ? null : await readCarriedPage(text, cut + PAGE_OPENING.length);
  const plan = keys.get("plan");
  // A lock's last key, without which it was cut short.
  const whole = page || (keys.get("format") === "1" && keys.has("models") && text.endsWith("\n"));
  if (!whole || !(plan instanceof Map) || typeof plan.get("question") !== "string") {
    throw new Refusal(`Its lock was cut short or edited. ${AGAIN}`);
  }
  return { text, id: await digest(text), keys, plan, page, version: String(keys.get("version")) };
}

async function readCarriedPage(text, start) {
  const end = text.lastIndexOf("\n# ") + 1;
  const lines = text.slice(start, end).split("\n").slice(0, -1);
  const comments = lines.every((line) => /^# [^\0-\x1f\x85\u2028\u2029]*$/.test(line));
  if (!comments || text.slice(end) !== `# ${await digest(text.slice(0, end))}\n`) {
    throw new Refusal(`Its lock was cut short or edited. ${AGAIN}`);
  }
  const page = lines.map((line) => JSON.parse(line.slice(2)));
  return isPage(page) ? page : null;
}

async function readPacket(text) {
  const end = text.trimEnd().lastIndexOf("\n") + 1;
  if (text.slice(end).trimEnd() !== (await digest(text.slice(0, end)))) {
    throw new Refusal(`It was cut short or edited on its way. ${AGAIN}`);
  }
  const format = Number(/\d+/.exec(text)[0]);
  refuseNewer(format);
  const body = { encoded: {}, earlier: [], signed: [], ...JSON.parse(text.slice(text.indexOf("\n"), end)) };
  const { result, request } = body;
  const sound =
    [body.awaits, body.history, body.locks, body.earlier, [body.study, body.approval]].every(isTexts) &&
    body.locks.length && isDigest(body.head) && body.signed.every((each) => typeof each.key === "string") &&
    (!result || (isPage(result.page) && isTexts([result.verdict, result.status]) && Number.isInteger(result.run))) &&
    (!request || isDigest(request.predictions));
  if (!sound) throw new Refusal(`It is not a packet as evalplan writes them. ${AGAIN}`);
  const locks = await Promise.all(body.locks.map(readLock));
  let together = locks.slice(1).every((lock, n) => lock.keys.get("revision")?.get("previous") === locks[n].id);
  const files = [
    ...Object.entries(body.code).map(([stated, source]) => [stated, encoded(source)]),
    ...Object.entries(body.encoded).map(([stated, source]) => [stated, fromBase64(source)]),
  ];
  for (const [stated, bytes] of files) together &&= stated === (await digest(bytes));
  if (!together) throw new Refusal(`It was edited: its locks and code do not belong together. ${AGAIN}`);
  const possible = { approval: true, labels: request, acknowledgement: result };
  const awaits = Object.keys(possible).filter((kind) => possible[kind] && body.awaits.includes(kind));
  const texts = new Map(files.map(([stated, bytes]) => [stated, decoded(bytes)]));
  // A packet of format 2 starts at the last approval, though the student may have recorded that.
  return { ...body, awaits, locks, texts, lacksChanges: format < 3 && locks[0].version > 1 };
}

// Reads a text file as an editor on Windows may have saved it.
function decoded(bytes) {
  const wide = { fffe: "utf-16le", feff: "utf-16be" }[hex(bytes.slice(0, 2))];
  try {
    return new TextDecoder(wide ?? "utf-8", { fatal: !wide }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

// Tells the supervisor's own files from a student's by their first words.
async function kindOf(file) {
  const start = (await file.slice(0, 200).text()).trimStart();
  if (/^-----BEGIN \w+ PRIVATE KEY-----/.test(start)) return "key";
  if (/^\{\s*"evalplan": "labels"/.test(start)) return "labels";
  if (start.startsWith("ssh-")) throw new Refusal("It is a public key, which is for examiners. Your own key's name ends in .key.");
  if (start.startsWith("-----BEGIN SSH SIGNATURE-----")) throw new Refusal("It is a signed decision. Send it to the student.");
  return "sent";
}

// A lock on its own is read as a packet that asks for approval. It tells of its own amendment alone.
async function readLoneLock(name, text) {
  if (!LOCK_HEADING.test(text)) {
    throw new Refusal("It is neither a packet nor a lock. The student makes a packet with: planner packet PLAN");
  }
  const lock = await readLock(text);
  const study = name.replace(/(\.v\d+)?\.lock.*/, "");
  const lacking = { texts: new Map(), history: [], earlier: [], signed: [], lacksChanges: lock.version > 2 };
  return { study, awaits: ["approval"], locks: [lock], ...lacking };
}

async function readReceived(name, text) {
  const packet = await (text.startsWith("evalplan packet ") ? readPacket(text) : readLoneLock(name, text));
  const replaces = [...packet.earlier, ...packet.locks.map((lock) => lock.keys.get("revision")?.get("previous"))];
  return { ...packet, lock: packet.locks.at(-1), replaces, file: { name, text } };
}

async function readLabels(file) {
  const text = await textOf(file, EVALPLAN.labelsBytes);
  let kept = null;
  try {
    kept = JSON.parse(text);
  } catch {
    // Refused below, as any other file is.
  }
  if (kept?.evalplan !== "labels" || !isTexts(kept.labels) || !Array.isArray(kept.releases)) {
    throw new Refusal("That is not a keeper's labels file. Choose keeper/labels.json, or the copy that the desk saved last.");
  }
  refuseNewer(kept.format);
  if (kept.commitment !== (await digest(JSON.stringify([kept.salt, kept.labels])))) {
    throw new Refusal("These labels miss their commitment, so the file was edited. Use a backup of it.");
  }
  return kept;
}
