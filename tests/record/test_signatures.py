import shutil
import subprocess

import pytest

from planner.core.errors import InputError, RecordError
from planner.record import signatures

TEXT = b"format: 1\nversion: 1\n"
needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")


def ssh_keygen(*arguments, given=b""):
    command = ["ssh-keygen", *map(str, arguments)]
    return subprocess.run(command, input=given, capture_output=True, check=True).stdout


def their_key(tmp_path, kind="ed25519", passphrase=""):
    ssh_keygen("-q", "-t", kind, "-N", passphrase, "-a", "2", "-f", tmp_path / kind)
    return tmp_path / kind


def their_signature(key, text=TEXT, namespace="planner-approval"):
    return ssh_keygen("-Y", "sign", "-n", namespace, "-f", key, given=text)


@needs_ssh
def test_ssh_keygen_verifies_our_signature_and_signs_with_our_key(tmp_path):
    public = signatures.create_key(tmp_path / "key", None)
    ours = signatures.sign(TEXT, signatures.load_private_key(tmp_path / "key", lambda: None))
    (tmp_path / "sig").write_bytes(ours)
    (tmp_path / "allowed").write_text(f"supervisor {public.read_text()}")
    verify = ["-Y", "verify", "-n", "planner-approval", "-I", "supervisor"]
    said = ssh_keygen(*verify, "-f", tmp_path / "allowed", "-s", tmp_path / "sig", given=TEXT)
    assert signatures.public_fingerprint(public) in said.decode()
    assert their_signature(tmp_path / "key").replace(b"\n", b"") == ours.replace(b"\n", b"")


@needs_ssh
@pytest.mark.parametrize("kind", ["ed25519", "rsa"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_we_verify_the_signature_of_ssh_keygen(tmp_path, kind, line_end):
    key = their_key(tmp_path, kind)
    signature = their_signature(key, TEXT.replace(b"\n", line_end)).replace(b"\n", line_end)
    fingerprint = signatures.signer(TEXT, signature, "sig")
    assert fingerprint == ssh_keygen("-l", "-f", key).split()[1].decode()
    assert fingerprint == signatures.public_fingerprint(key.with_suffix(".pub"))


@needs_ssh
def test_signatures_that_do_not_count(tmp_path):
    key = their_key(tmp_path)
    cut = their_signature(key).replace(their_signature(key).split(b"\n")[2], b"")
    for wrong in (their_signature(key, b"other"), their_signature(key, namespace="git"), cut):
        with pytest.raises(RecordError, match="no signature of this lock"):
            signatures.signer(TEXT, wrong, "sig")
    with pytest.raises(InputError, match="Ed25519 or RSA"):
        signatures.signer(TEXT, their_signature(their_key(tmp_path, "ecdsa")), "sig")
    with pytest.raises(InputError, match="not an SSH signature"):
        signatures.signer(TEXT, b"Approved, best wishes", "sig")


@needs_ssh
def test_a_passphrase_of_ssh_keygen(tmp_path):
    key = their_key(tmp_path, passphrase="open sesame")
    signed = signatures.sign(TEXT, signatures.load_private_key(key, lambda: "open sesame"))
    assert signatures.signer(TEXT, signed, "sig").startswith("SHA256:")
    with pytest.raises(InputError, match="not the passphrase"):
        signatures.load_private_key(key, lambda: "wrong")
    with pytest.raises(InputError, match="PLANNER_PASSPHRASE"):
        signatures.load_private_key(key, lambda: None)


def test_the_two_halves_of_a_key_are_not_confused_or_overwritten(tmp_path):
    public = signatures.create_key(tmp_path / "key", None)
    with pytest.raises(InputError, match="not an OpenSSH private key"):
        signatures.load_private_key(public, lambda: None)
    with pytest.raises(InputError, match="public key"):
        signatures.public_fingerprint(tmp_path / "key")
    with pytest.raises(InputError, match="never overwritten"):
        signatures.create_key(tmp_path / "key", None)
