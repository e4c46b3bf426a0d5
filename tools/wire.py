"""Binary messages, written from the reference and not by the project's encoder. For the soak and tests."""

import struct

HELLO = b"\x89RSTRD\n\x01"


def u32(number: int) -> bytes:
    return struct.pack("<I", number)


def wire_id(name: str) -> bytes:
    value = 0x811C9DC5
    for byte in name.encode():
        value = (value ^ byte) * 0x01000193 & 0xFFFFFFFF
    return u32(value)


def message(verb: str, flags: int = 0, **arguments: bytes) -> bytes:
    body = b"".join(wire_id(key) + value for key, value in arguments.items())
    return u32(9 + len(body)) + wire_id(verb) + bytes([flags]) + body


def string(text: str) -> bytes:
    return u32(len(text.encode())) + text.encode()


def length(pixels: float) -> bytes:
    return struct.pack("<Bd", 1, pixels)


def whole(number: int) -> bytes:
    return struct.pack("<q", number)


def in_memfd(count: int) -> bytes:
    return struct.pack("<IQ", count, 0)
