// Releasing sealed labels. The count is saved before the release, so that none goes uncounted.

// Returns the keeper's file for this packet, with the releases that were really made. This tab may
// know of one that the file lacks, or that the file counts one which was never saved.
function labelsFor(packet) {
  const read = [...desk.labels.values()].find((each) => fitsSeal(each, packet));
  if (!read) return null;
  const unsaved = session.counted[read.commitment] ?? [];
  const known = [...read.releases, ...(session.released[read.commitment] ?? [])];
  const made = known.filter((each, n) => known.findIndex((other) => sameRequest(each, other)) === n && !unsaved.some((other) => sameRequest(each, other)));
  return { ...read, releases: made };
}

function progressOf(packet) {
  const labels = labelsFor(packet);
  if (!labels) return { labels };
  const number = releaseNumber(labels, packet);
  const inFile = number < labels.releases.length;
  const justNow = session.counted[labels.commitment]?.some((each) => sameRequest(each, requestOf(packet)) && each.number === number);
  return { labels, number, counted: inFile || Boolean(justNow) };
}

// Says what the chosen file means for the open packet.
function labelsAdvice(packet) {
  const { labels, number, counted } = progressOf(packet);
  if (!labels) return null;
  if (counted) return { tone: "good", text: "Your labels file counts this request already, so only step 2 is left." };
  if (!number) return { tone: "good", text: `These ${labels.labels.length} labels fit the study's seal, and were never released.` };
  const text =
    `Your labels file counts them as released before, to: ${labels.releases.map((each) => each.study).join(", ")}. ` +
    "This request is for another lock or other predictions, so a further release makes its study not confirmatory.";
  return { tone: "alert", text };
}

function refreshLabels(packet, replaced) {
  const { labels, number, counted } = packet.request ? progressOf(packet) : {};
  const advice = labels && !lastSent(packet, "release") ? labelsAdvice(packet) : null;
  say("labels-message", advice?.text, advice?.tone);
  $("for-labels").hidden = !packet.request;
  $("again-label").hidden = !number || counted;
  $("count-release").disabled = replaced || !labels || counted;
  $("release").disabled ||= replaced || !counted;
}

async function takeLabels(file) {
  const read = await readLabels(file);
  desk.labels.set(read.commitment, read);
  $("again").checked = false;
  return read;
}

function noteRelease(packet, labels) {
  const { commitment } = labels;
  session.released[commitment] = counting(labels, packet).releases;
  session.counted[commitment] = (session.counted[commitment] ?? []).filter((each) => !sameRequest(each, requestOf(packet)));
}

$("labels-file").addEventListener("change", async ({ target }) => {
  const [packet, [file]] = [desk.open, target.files];
  if (!file) return;
  // The file that was chosen before no longer counts, even if this one is refused.
  desk.labels.delete(labelsFor(packet)?.commitment);
  refresh();
  try {
    if (!fitsSeal(await takeLabels(file), packet)) {
      throw new Refusal("These labels belong to another seal than this study's. Choose the file from its keeper folder.");
    }
    refresh();
  } catch (problem) {
    say("labels-message", explained(problem), "alert");
  }
});

on("count-release", "click", "decision-message", () => {
  openedKey();
  const packet = desk.open;
  const { labels, number } = progressOf(packet);
  if (number && !$("again").checked) {
    throw new Refusal("Your labels file counts an earlier release. To go on, tick “Release them again” (in the terminal, --again).");
  }
  const name = save("labels.json", `${JSON.stringify(counting(labels, packet), null, 1)}\n`);
  (session.counted[labels.commitment] ??= []).push({ ...requestOf(packet), number });
  keepSession();
  refresh();
  $("release").focus();
  return `Saved ${name} among your downloads. Keep it in place of the old one, and never send it. Nothing is released until you take step 2.`;
});
