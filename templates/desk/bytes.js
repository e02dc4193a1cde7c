// Bytes, digests, and the error whose message is meant for the supervisor.

class Refusal extends Error {}

const encoded = (text) => new TextEncoder().encode(text);
const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const fromHex = (text) => Uint8Array.from(text.match(/../g), (pair) => parseInt(pair, 16));
const base64 = (bytes) => btoa(String.fromCharCode(...bytes));
const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const random = (count) => crypto.getRandomValues(new Uint8Array(count));
const joined = (...parts) => Uint8Array.from(parts.flatMap((part) => [...part]));

async function hashed(algorithm, bytes) {
  return new Uint8Array(await crypto.subtle.digest(algorithm, bytes));
}

async function digest(content) {
  return `sha256:${hex(await hashed("SHA-256", typeof content === "string" ? encoded(content) : content))}`;
}

function fingerprint(full) {
  return full.slice(7, 23).match(/.{4}/g).join("-");
}
