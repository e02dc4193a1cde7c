// An Ed25519 key, kept as encrypted PKCS #8, and signatures by OpenSSH's PROTOCOL.sshsig.

const ROUNDS = 600000;
// The DER around salt, counter start and secret: PBES2, with PBKDF2-HMAC-SHA256 and AES-256-CBC.
const KEY_PARTS = [
  "3081a4306006092a864886f70d01050d3053303206092a864886f70d01050c30250410",
  "02030927c0300c06082a864886f70d02090500301d060960864801650304012a0410",
  "0440",
];
const KEY_FILE = new RegExp(`^${KEY_PARTS[0]}(.{32})${KEY_PARTS[1]}(.{32})${KEY_PARTS[2]}(.{128})$`);
const PKCS8_SEED = "302e020100300506032b657004220420";

function sshStrings(...fields) {
  const each = fields.map((field) => (typeof field === "string" ? encoded(field) : field));
  return joined(...each.flatMap((bytes) => [[0, 0, bytes.length >> 8, bytes.length & 255], bytes]));
}

function armoured(label, bytes, width) {
  const lines = base64(bytes).match(new RegExp(`.{1,${width}}`, "g"));
  return [`-----BEGIN ${label}-----`, ...lines, `-----END ${label}-----`, ""].join("\n");
}

async function wrappingKey(passphrase, salt) {
  const base = await crypto.subtle.importKey("raw", encoded(passphrase), "PBKDF2", false, ["deriveKey"]);
  const derivation = { name: "PBKDF2", hash: "SHA-256", salt, iterations: ROUNDS };
  const cipher = { name: "AES-CBC", length: 256 };
  return crypto.subtle.deriveKey(derivation, base, cipher, false, ["encrypt", "decrypt"]);
}

async function signingKey(pkcs8) {
  const secret = await crypto.subtle.importKey("pkcs8", pkcs8, "Ed25519", true, ["sign"]);
  const { x } = await crypto.subtle.exportKey("jwk", secret);
  const blob = sshStrings("ssh-ed25519", fromBase64(x.replaceAll("-", "+").replaceAll("_", "/")));
  return {
    secret,
    blob,
    publicLine: `ssh-ed25519 ${base64(blob)}\n`,
    fingerprint: `SHA256:${base64(await hashed("SHA-256", blob)).replace(/=+$/, "")}`,
  };
}

async function makeKey(passphrase) {
  const [pkcs8, salt, iv] = [joined(fromHex(PKCS8_SEED), random(32)), random(16), random(16)];
  const wrapping = await wrappingKey(passphrase, salt);
  const locked = new Uint8Array(await crypto.subtle.encrypt({ name: "AES-CBC", iv }, wrapping, pkcs8));
  const der = joined(...[salt, iv, locked].flatMap((part, n) => [fromHex(KEY_PARTS[n]), part]));
  return { key: await signingKey(pkcs8), file: armoured("ENCRYPTED PRIVATE KEY", der, 64) };
}

async function openKey(text, passphrase) {
  const [, label, body] = /-----BEGIN (\w+) PRIVATE KEY-----([\w+/=\s]+)-----END/.exec(text) ?? [];
  const stored = body ? hex(fromBase64(body.replace(/\s/g, ""))) : "";
  if (label === "OPENSSH") return openSshKey(stored);
  const [salt, iv, locked] = KEY_FILE.exec(stored)?.slice(1).map(fromHex) ?? [];
  if (!locked) {
    throw new Refusal("That is not a private key from this desk or from planner keygen. Choose supervisor.key, or the file whose name has no .pub.");
  }
  try {
    const wrapping = await wrappingKey(passphrase, salt);
    return await signingKey(await crypto.subtle.decrypt({ name: "AES-CBC", iv }, wrapping, locked));
  } catch {
    throw new Refusal("That is not the passphrase of this key. Try again.");
  }
}

function openSshKey(stored) {
  const open = stored.startsWith(hex(joined(encoded("openssh-key-v1\0"), sshStrings("none"))));
  const [, seed] = new RegExp(`${hex(sshStrings("ssh-ed25519"))}00000020.{64}00000040(.{64})`).exec(stored) ?? [];
  if (open && seed) return signingKey(fromHex(PKCS8_SEED + seed));
  throw new Refusal(
    "A browser opens an OpenSSH key only if it is Ed25519 and has no passphrase. " +
      "Sign with this one in a terminal, or make a new key here and give examiners its public key too.",
  );
}

async function sign(key, namespace, text) {
  const context = sshStrings(namespace, "", "sha512");
  const message = joined(encoded("SSHSIG"), context, sshStrings(await hashed("SHA-512", encoded(text))));
  const signed = new Uint8Array(await crypto.subtle.sign("Ed25519", key.secret, message));
  const head = joined(encoded("SSHSIG"), [0, 0, 0, 1], sshStrings(key.blob), context);
  return armoured("SSH SIGNATURE", joined(head, sshStrings(sshStrings("ssh-ed25519", signed))), 70);
}
