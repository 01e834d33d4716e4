"""HTCondor's protocol for scripted peers. It shares no code with Allot's own."""

import base64
import ctypes
import hashlib
import hmac
import json
import os
import secrets
import socket
import struct

VERSION = "$CondorVersion: 25.7.2 2026-03-16 scripted $"
AUTHENTICATE, SHARED_PORT_CONNECT, PASSWORD, TOKEN = 60010, 75, 512, 2048
PATIENCE = int(os.environ.get("PATIENCE", 60))
SEED = bytes.fromhex(
    "3e4a502047d5f4e5dc7c69bb5210cbb6167add8084f7dd9ef3ad2cca71d283dd"
    "114a4fbb7b1ee90adfa862c44304de5473a3172f735c2cbb6e775b5d40d39fac"
    "e873182523f9252b623be0d4b167a3a8040cacfee9ee3da02c0abbf4d9d8b11f"
    "89004c943923ce5d9508bb3f04bc66a3fa20a13a416c5e6f4e0d3187d45fc783"
    "35c5e485db2c5a3717970cc26e7b6b9d1965b47a67df77a31f22f08a6c0ba570"
    "97a21a9ca7c60424f72739ab5cb915a4185bd109828e35e42108ab851c08a3df"
    "fde0e3b06f3d3938cdad6df6ef9a6f6dc2cb74f0228512eb7a3d6823010684b0"
    "15c12ac3014c4f9f938e384dad1e3bd745ff8c141fd70b465ba8af5d1b98b4b1"
)

PRIME = 2**256 - 2**224 + 2**192 + 2**96 - 1
BASE_POINT = (
    0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296,
    0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5,
)


class Refused(Exception):
    """The other side said no, or hung up."""


class Expr(str):
    """An attribute's value that is not a string."""


def add_points(p, q):
    if p is None:
        return q
    rise, run = (3 * p[0] ** 2 - 3, 2 * p[1]) if p == q else (q[1] - p[1], q[0] - p[0])
    slope = rise * pow(run, -1, PRIME)
    x = (slope**2 - p[0] - q[0]) % PRIME
    return x, (slope * (p[0] - x) - p[1]) % PRIME


def multiply(point, number):
    product = None
    while number:
        if number & 1:
            product = add_points(product, point)
        point, number = add_points(point, point), number >> 1
    return product


def hkdf(material, salt=b"htcondor", purpose=b"keygen"):
    return hmac.digest(hmac.digest(salt, material, "sha256"), purpose + b"\1", "sha256")


class KeyShare:
    def __init__(self):
        self.secret = secrets.randbits(64) | 1  # short, since it only has to be quick
        x, y = multiply(BASE_POINT, self.secret)
        self.public = base64.b64encode(b"\4" + (x << 256 | y).to_bytes(64, "big")).decode()

    def agree(self, public):
        point = divmod(int.from_bytes(base64.b64decode(public)[1:], "big"), 1 << 256)
        return hkdf(multiply(point, self.secret)[0].to_bytes(32, "big"))


crypto = ctypes.CDLL("libcrypto.so.3")
crypto.EVP_CIPHER_CTX_new.restype = crypto.EVP_aes_256_gcm.restype = ctypes.c_void_p


def gcm(key, nonce, extra, data, tag=None):
    """Encrypts and appends the tag, or given a tag decrypts."""
    set_nonce_length, get_tag, set_tag = 0x9, 0x10, 0x11
    context = ctypes.c_void_p(crypto.EVP_CIPHER_CTX_new())
    cipher = ctypes.c_void_p(crypto.EVP_aes_256_gcm())
    out, made = ctypes.create_string_buffer(len(data)), ctypes.create_string_buffer(16)
    length = ctypes.byref(ctypes.c_int())
    crypto.EVP_CipherInit_ex(context, cipher, None, None, None, tag is None)
    crypto.EVP_CIPHER_CTX_ctrl(context, set_nonce_length, 16, None)
    crypto.EVP_CipherInit_ex(context, None, None, key, nonce, -1)
    crypto.EVP_CipherUpdate(context, None, length, extra, len(extra))
    crypto.EVP_CipherUpdate(context, out, length, data, len(data))
    if tag:
        crypto.EVP_CIPHER_CTX_ctrl(context, set_tag, 16, tag)
    assert crypto.EVP_CipherFinal_ex(context, made, length) == 1
    crypto.EVP_CIPHER_CTX_ctrl(context, get_tag, 16, made)
    crypto.EVP_CIPHER_CTX_free(context)
    return out.raw if tag else out.raw + made.raw


class Direction:
    def __init__(self):
        self.clear, self.iv, self.packets = b"", os.urandom(16), 0

    def digest(self):
        return hashlib.sha256(self.clear).digest() if self.clear else bytes(32)

    def next_packet(self, other, header):
        """Its nonce, and what it vouches for."""
        counter = (int.from_bytes(self.iv[:4], "big") + self.packets) % 2**32
        extra = header if self.packets else self.digest() + other.digest() + header
        self.packets += 1
        return counter.to_bytes(4, "big") + self.iv[4:], extra


def literal(value):
    return value if isinstance(value, Expr) else json.dumps(value)


def parse(text):
    try:
        return json.loads(text)
    except ValueError:
        return Expr(text)


class Wire:
    def __init__(self, sock):
        sock.settimeout(PATIENCE)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.sock, self.key, self.unread, self.sent = sock, None, b"", []
        self.forget_transcript()

    def forget_transcript(self):
        self.out, self.into = Direction(), Direction()

    def encode(self, value):
        """An int, a string, bytes as a blob, a dict as an ad, or a list as the lines of one."""
        if isinstance(value, int):
            return struct.pack(">q", value)
        if isinstance(value, bytes):
            return self.encode(len(value)) + value
        if isinstance(value, str):
            return self.encode(value.encode() + b"\0") if self.key else value.encode() + b"\0"
        if isinstance(value, list):
            return b"".join(map(self.encode, [len(value), *value]))
        lines = [f"{name} = {literal(item)}" for name, item in value.items()]
        return self.encode(lines) + 2 * self.encode("")

    def send(self, *values):
        message = b"".join(map(self.encode, values))
        for at in range(0, len(message), 4096):
            body = message[at : at + 4096]
            iv = self.out.iv if self.key and not self.out.packets else b""
            length = len(iv) + len(body) + (16 if self.key else 0)
            header = struct.pack(">BI", at + 4096 >= len(message), length)
            if self.key:
                body = iv + gcm(self.key, *self.out.next_packet(self.into, header), body)
            else:
                self.out.clear += header + body
            self.sent.append(header + body)
            self.sock.sendall(header + body)

    def read(self, count):
        data = b""
        while len(data) < count:
            try:
                more = self.sock.recv(count - len(data))
            except ConnectionResetError:
                more = b""
            if not more:
                raise Refused("hung up")
            data += more
        return data

    def receive(self):
        self.unread, is_last = b"", False
        while not is_last:
            header = self.read(5)
            is_last, body = header[0], self.read(int.from_bytes(header[1:], "big"))
            if not self.key:
                self.into.clear += header + body
            else:
                if not self.into.packets:
                    self.into.iv, body = body[:16], body[16:]
                nonce, extra = self.into.next_packet(self.out, header)
                body = gcm(self.key, nonce, extra, body[:-16], body[-16:])
            self.unread += body
        return self

    def take(self, count):
        taken, self.unread = self.unread[:count], self.unread[count:]
        return taken

    def int(self):
        return struct.unpack(">q", self.take(8))[0]

    def blob(self):
        return self.take(self.int())

    def string(self):
        return (self.blob() if self.key else self.take(self.unread.index(0) + 1))[:-1].decode()

    def ad(self):
        lines = [self.string().split(" = ", 1) for _ in range(self.int())]
        assert self.string() == self.string() == ""
        return {name: parse(text) for name, text in lines}

    def await_hangup(self):
        try:
            while True:
                self.read(1)
        except Refused:
            self.sock.close()


def unscramble(key_file):
    return bytes(byte ^ b"\xde\xad\xbe\xef"[at % 4] for at, byte in enumerate(key_file))


def make_password(key_file, name):
    """What stands for a token in PASSWORD, which has no text."""
    return name, None, 2 * unscramble(key_file)


def datagrams(session, command, *payload, return_address="", size=1000):
    """A message in the session of that wire, as fragments of this size if it is longer."""
    values = AUTHENTICATE, {"Command": command, "Sid": session.sid}, *payload
    plain = b"".join(map(session.encode, values))
    schedule, sealed = ctypes.create_string_buffer(8192), ctypes.create_string_buffer(len(plain))
    iv, used = ctypes.create_string_buffer(8), ctypes.byref(ctypes.c_int())
    crypto.BF_set_key(schedule, 24, session.key)
    crypto.BF_cfb64_encrypt(plain, sealed, ctypes.c_long(len(plain)), schedule, iv, used, 1)
    key_id = f"{session.sid},{return_address}".encode()
    message = b"CRAP" + struct.pack(">3H", 2, 0, len(key_id)) + key_id + sealed.raw
    parts, message_id = [message[at : at + size] for at in range(0, len(message), size)], os.urandom(12)
    if len(parts) == 1:
        return parts
    headers = (struct.pack(">?2H", n == len(parts) - 1, n, len(part)) for n, part in enumerate(parts))
    return [b"MaGic6.0" + header + message_id + part for header, part in zip(headers, parts)]


def make_token(key_file, **claims):
    """Its text and its signature, given the content of the file POOL."""
    secret = unscramble(key_file)
    claims = {"iss": "cm", "sub": "condor@cm", "jti": "1", **claims}
    parts = [json.dumps(part).encode() for part in ({"alg": "HS256", "kid": "POOL"}, claims)]
    text = b".".join(base64.urlsafe_b64encode(part).rstrip(b"=") for part in parts)
    signature = hmac.digest(hkdf(2 * secret, purpose=b"master jwt"), text, "sha256")
    return claims["sub"], text, signature


def show_token(wire, name, text, signature):
    """Goes on whatever the server answers, as a client that lies would."""
    wire.send(method := TOKEN if text else PASSWORD)
    assert wire.receive().int() == method
    wire.send(0, len(name), name, *[text.decode()] if text else [], os.urandom(256))
    wire.receive().int()
    _, _, _, server = wire.int(), wire.string(), wire.int(), wire.string()
    ours, theirs, proof = wire.blob(), wire.blob(), wire.blob()
    key = hkdf(signature, SEED + text, b"master ka") if text else hmac.digest(SEED, signature, "sha1")
    wire.send(0, len(name), name, theirs, hmac.digest(key, name.encode() + b"\0" + theirs, "sha1"))
    if proof != hmac.digest(key, f"{name} {server}\0".encode() + ours + theirs, "sha1"):
        wire.send(0)  # no other method is left
    assert wire.receive().int() == 0


def dial(port, source="127.0.0.1"):
    return Wire(socket.create_connection(("127.0.0.1", port), source_address=(source, 0)))


def connect(port, command, token=None, source="127.0.0.1"):
    """With a new session, whose `sid` and `key` it keeps."""
    wire, share = dial(port, source), KeyShare()
    request = {
        "Command": command,
        "NewSession": "YES",
        "AuthenticationNew": "REQUIRED" if token else "OPTIONAL",
        "AuthMethods": "TOKEN,PASSWORD" if token else "",
        "CryptoMethods": "AES",
        "ECDHPublicKey": share.public,
        "SessionDuration": "86400",
    }
    wire.send(AUTHENTICATE, request)
    decision = wire.receive().ad()
    if token:
        show_token(wire, *token)
    wire.key = share.agree(decision["ECDHPublicKey"])
    result = wire.receive().ad()
    if result["ReturnCode"] != "AUTHORIZED":
        raise Refused(result["ReturnCode"])
    wire.sid = result["Sid"]
    return wire


def resume(port, command, sid, key, wants_answer=True):
    wire = dial(port)
    request = {"Command": command, "UseSession": "YES", "Sid": sid, "ResumeResponse": wants_answer}
    wire.send(AUTHENTICATE, request)
    if wants_answer and (code := wire.receive().ad()["ReturnCode"]) != "AUTHORIZED":
        raise Refused(code)
    wire.key = key
    return wire


def accept(sock, capability=""):
    """Serves a handshake, with that capability or else unauthenticated. Returns the command too."""
    wire = Wire(sock)
    if wire.receive().int() == SHARED_PORT_CONNECT:
        wire.endpoint = wire.string()
        wire.forget_transcript()
        wire.receive().int()
    request = wire.ad()
    if request.get("UseSession") == "YES":
        assert capability.startswith(request["Sid"] + "#[")
        wire.send({"ReturnCode": "AUTHORIZED", "Nonce": secrets.token_hex(22)})
        wire.key = hkdf(capability.split("]")[1].encode())
    else:
        share = KeyShare()
        wire.send({"Authentication": "NO", "ECDHPublicKey": share.public, "RemoteVersion": VERSION})
        wire.key = share.agree(request["ECDHPublicKey"])
        wire.send({"ReturnCode": "AUTHORIZED", "Sid": "1", "User": "unauthenticated@unmapped"})
    return wire, request["Command"]
