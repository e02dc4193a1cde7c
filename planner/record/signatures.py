"""Signatures cover a lock's bytes, and are the same as `ssh-keygen -Y sign` makes."""

import base64
import binascii
import hashlib
import os
import re
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from planner.core.errors import InputError, RecordError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

# Each function imports its own libraries, since most commands meet no key or signature.

ED25519 = "an Ed25519 key"
RSA = "an RSA key"

# The first that matches counts, since a certificate's name holds that of its key.
_KINDS = {
    rb"BEGIN PGP": "a PGP key",
    rb"-cert-v01@openssh\.com": "an SSH certificate",
    rb"sk-(ssh-ed25519|ecdsa-\S{13})@openssh\.com": "a key on a hardware token (FIDO)",
    rb"ssh-ed25519": ED25519,
    rb"ssh-ed448": "an Ed448 key",
    rb"ssh-rsa|BEGIN RSA ": RSA,
    rb"ecdsa-sha2-|BEGIN EC ": "an ECDSA key",
    rb"ssh-dss|BEGIN DSA ": "a DSA key",
}


def key_kind(content: bytes) -> str | None:
    """Name the kind of a key or a signature. Even a protected key states it in the clear."""
    body = b"".join(re.findall(rb"(?m)^[A-Za-z0-9+/=]+(?=\s*$)", content))[:400]
    try:
        packed = base64.b64decode(body[: len(body) // 4 * 4])
    except binascii.Error:
        packed = b""
    opening = content.lstrip().split(b" AAAA")[0].split(b"\n")[0] + packed
    return next((kind for mark, kind in _KINDS.items() if re.search(mark, opening)), None)


NAMESPACE = "planner-approval"
END = b"-----END SSH SIGNATURE-----"
_ALGORITHM = b"ssh-ed25519"
_BY_HAND = f"ssh-keygen -Y sign -n {NAMESPACE} -f KEY LOCK_FILE"
_NEW_KEY = "planner keygen FILE"

# These are the desk's, in templates/desk/keys.js: the DER around the salt, the initial vector and
# the secret, for PBES2 with so many rounds of PBKDF2-HMAC-SHA256, and AES-256-CBC.
_ROUNDS = 600_000
_KEY_PARTS = (
    "3081a4306006092a864886f70d01050d3053303206092a864886f70d01050c30250410",
    "02030927c0300c06082a864886f70d02090500301d060960864801650304012a0410",
    "0440",
)

Passphrase = str | Callable[[], str | None] | None
"""It is the text, or a way to ask for it that is used only for a protected key."""


def _strings(*fields: bytes) -> bytes:
    return b"".join(len(field).to_bytes(4) + field for field in fields)


def sign(text: bytes, key: "Ed25519PrivateKey", namespace: str = NAMESPACE) -> bytes:
    """Follows OpenSSH's PROTOCOL.sshsig."""
    from sshsig.sshsig import ssh_enarmor_sshsig

    context = _strings(namespace.encode(), b"", b"sha512")
    signed = key.sign(b"SSHSIG" + context + _strings(hashlib.sha512(text).digest()))
    public = _strings(_ALGORITHM, key.public_key().public_bytes_raw())
    version = (1).to_bytes(4)
    blob = b"SSHSIG" + version + _strings(public) + context + _strings(_strings(_ALGORITHM, signed))
    return ssh_enarmor_sshsig(blob).encode()


def signer(lock_text: bytes, signature: bytes, source: str, namespace: str = NAMESPACE) -> str:
    """Return the fingerprint of the key that signed this lock."""
    import sshsig

    if b"-----BEGIN SSH SIGNATURE-----" not in signature:
        raise InputError(
            f"{source} is not an SSH signature.\n"
            "Give the .sig file that your supervisor sent back. "
            f"They make it at the desk, with planner approve, or with: {_BY_HAND}"
        )
    # A signed name and comment may follow.
    signature = b"".join(signature.partition(END)[:2])
    # Mail or git may have given the supervisor the same lock with CRLF line ends.
    for text in (lock_text, lock_text.replace(b"\n", b"\r\n")):
        try:
            return sshsig.check_signature(text, signature, namespace).sha256_str()
        except (sshsig.InvalidSignature, ValueError):
            continue
        except NotImplementedError:
            raise InputError(
                f"{source} was made with {key_kind(signature) or 'a kind of key'}, which cannot be "
                f"checked here.\nSign with an Ed25519 or RSA key. To make one: {_NEW_KEY}"
            ) from None
    raise RecordError(
        f"{source} is no signature of this lock. It signs another file, or uses a namespace "
        f"other than {NAMESPACE}."
    )


def _key_text(path: Path) -> bytes:
    """Accept the text as PowerShell or Notepad may have saved it."""
    stored = path.read_bytes()
    encoding = "utf-16" if stored[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return stored.decode(encoding, "replace").replace("\r\n", "\n").strip().encode() + b"\n"


def public_fingerprint(path: Path) -> str:
    import sshsig

    text = _key_text(path)
    kind, fix = key_kind(text), "Give the one-line file whose name ends in .pub."
    if re.search(rb"PRIVATE KEY|PuTTY-User-Key", text):
        fault = "a private key, which stays with its owner, and not a public key"
    elif kind == "an SSH certificate":
        fault, fix = kind, "Give the public key that it certifies, whose name has no -cert."
    elif kind not in (None, ED25519, RSA):
        fault = f"{kind}, whose signatures cannot be checked here"
        fix = f"Its owner needs an Ed25519 or RSA key. To make one: {_NEW_KEY}"
    elif form := re.search(rb"BEGIN (SSH2 |RSA |)PUBLIC KEY", text):
        mode = {b"SSH2 ": "RFC4716", b"RSA ": "PEM"}.get(form[1], "PKCS8")
        fault = "a public key in another form than OpenSSH's"
        fix = f"Convert it with: ssh-keygen -i -m {mode} -f KEY > NEW.pub"
    elif len(re.findall(rb"(?m)^\S+ AAAA", text)) > 1:
        fault, fix = "a list of several keys", "Give each line as a file of its own."
    else:
        try:
            return sshsig.PublicKey.from_openssh_str(text.decode().strip()).sha256_str()
        except (ValueError, NotImplementedError):
            fault = "not an Ed25519 or RSA public key"
    raise InputError(f"{path} is {fault}.\n{fix}")


def _refuse_other_keys(path: Path, stored: bytes) -> None:
    """This check comes before any passphrase is asked for."""
    kind, fix = key_kind(stored), f"Make a key with: {_NEW_KEY}"
    if b"PRIVATE KEY" not in stored and b"PuTTY-User-Key" not in stored:
        fault = "a public key, and " if kind or b"PUBLIC KEY" in stored else ""
        fault += "not an OpenSSH private key"
        fix = f"Give the file whose name has no .pub, or make a key with: {_NEW_KEY}"
    elif kind not in (None, ED25519, RSA):
        fault = f"{kind}, whose signatures cannot be checked here"
    elif b"PuTTY-User-Key" in stored:
        fault = "a key in PuTTY's format"
        fix = "Load it in PuTTYgen, and save it with Conversions, Export OpenSSH key."
    elif kind == RSA:
        fault, fix = f"{kind}, and not an Ed25519 key", f"With an RSA key, sign with: {_BY_HAND}"
    else:
        return
    raise InputError(f"{path} is {fault}.\n{fix}")


def load_private_key(path: Path, given: Passphrase) -> "Ed25519PrivateKey":
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    stored = _key_text(path)
    _refuse_other_keys(path, stored)
    # The desk keeps its key as PKCS #8, since a browser lacks OpenSSH's key derivation.
    own_form = b"BEGIN OPENSSH" in stored
    load = serialization.load_ssh_private_key if own_form else serialization.load_pem_private_key
    try:
        key = load(stored, None)
    except UnsupportedAlgorithm:
        raise InputError(
            f"{path} is protected by a cipher that cannot be read here.\nSign with: {_BY_HAND}"
        ) from None
    except (TypeError, ValueError) as problem:
        if "password" not in str(problem).lower():
            raise InputError(
                f"{path} is a private key that is damaged or cut short.\n"
                f"Copy it again with all its lines, or make a key with: {_NEW_KEY}"
            ) from None
        if not (passphrase := given() if callable(given) else given):
            raise InputError(
                f"{path} is protected by a passphrase.\n"
                "Run this in a terminal, or set PLANNER_PASSPHRASE."
            ) from None
        try:
            key = load(stored, passphrase.encode())
        except ValueError:
            raise InputError(f"That is not the passphrase of {path}.") from None
    if not isinstance(key, Ed25519PrivateKey):
        kind = type(key).__name__.removesuffix("PrivateKey")
        fix = f"Sign with: {_BY_HAND}" if kind == "RSA" else f"Make a key with: {_NEW_KEY}"
        raise InputError(f"{path} is a key of the kind {kind}, and not an Ed25519 key.\n{fix}")
    return key


def create_key(path: Path, passphrase: str | None) -> Path:
    """Writes a new private key at `path`, and returns the path of its public key."""
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    public = Path(f"{path}.pub")
    if taken := next((file for file in (path, public) if file.exists()), None):
        raise InputError(f"{taken} exists, and a key is never overwritten.\nChoose another name.")
    key = Ed25519PrivateKey.generate()
    encoding, form = serialization.Encoding, serialization.PrivateFormat
    if passphrase:
        plain = key.private_bytes(encoding.DER, form.PKCS8, serialization.NoEncryption())
        secret = _protected(plain, passphrase)
    else:
        secret = key.private_bytes(encoding.PEM, form.OpenSSH, serialization.NoEncryption())
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(secret)
    line = key.public_key().public_bytes(encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    public.write_bytes(line + b"\n")
    return public


def _protected(pkcs8: bytes, passphrase: str) -> bytes:
    """Encrypts a key as the desk does, so that one file serves in a browser and in a terminal.

    The library's own encryption of PKCS #8 has too few rounds to protect a passphrase.
    """
    from cryptography.hazmat.primitives import padding
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    salt, vector = os.urandom(16), os.urandom(16)
    wrapping = hashlib.pbkdf2_hmac("sha256", passphrase.encode(), salt, _ROUNDS)
    padder = padding.PKCS7(128).padder()
    cipher = Cipher(algorithms.AES(wrapping), modes.CBC(vector)).encryptor()
    secret = cipher.update(padder.update(pkcs8) + padder.finalize()) + cipher.finalize()
    parts = zip(_KEY_PARTS, (salt, vector, secret), strict=True)
    der = b"".join(bytes.fromhex(opening) + part for opening, part in parts)
    body = textwrap.fill(base64.b64encode(der).decode(), 64)
    label = "ENCRYPTED PRIVATE KEY"
    return f"-----BEGIN {label}-----\n{body}\n-----END {label}-----\n".encode()
