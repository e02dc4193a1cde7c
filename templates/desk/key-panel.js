// Making, opening and closing the supervisor's key.

function useKey(key) {
  desk.key = key;
  for (const form of ["make-key", "open-key"]) $(form).reset();
  $("no-key").hidden = Boolean(key);
  $("has-key").hidden = !key;
  $("key-fingerprint").textContent = key?.fingerprint ?? "";
  refresh();
  $(key ? "save-public" : "key-file").focus();
}

function openedKey() {
  if (desk.key) return desk.key;
  throw new Refusal("Make or open your key first, just above your name.");
}

// A key file that was dropped on the page goes into the form that opens it.
function takeKeyFile(file) {
  const chosen = new DataTransfer();
  chosen.items.add(file);
  if (desk.key) useKey(null);
  $("key-file").files = chosen.files;
  say("key-message", `${file.name} is a key. Type its passphrase, and choose “Open my key”.`, "neutral");
  $("passphrase").focus();
}

on("make-key", "submit", "key-message", async () => {
  const passphrase = $("new-passphrase").value;
  if (passphrase.length < 8) throw new Refusal("Choose a passphrase of at least 8 characters.");
  if (passphrase !== $("repeated-passphrase").value) throw new Refusal("The two passphrases differ, so no key was made.");
  const { key, file } = await makeKey(passphrase);
  useKey(key);
  return `Saved ${save("supervisor.key", file)} among your downloads. Keep it to yourself, and open it here next time. Now save the public key.`;
});

on("open-key", "submit", "key-message", async () => {
  const [file] = $("key-file").files;
  if (!file) throw new Refusal("Choose your key file first.");
  useKey(await openKey(await textOf(file, 1e6), $("passphrase").value));
  return "Your key is open until you close or reload this tab.";
});

on("save-public", "click", "key-message", () =>
  `Saved ${save("supervisor.pub", desk.key.publicLine)}. Give it to examiners yourself.`);
on("close-key", "click", "key-message", () => useKey(null));
