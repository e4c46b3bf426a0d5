#!/usr/bin/env python3
"""A "now serving" display that needs no library: lines go out on a socket, and lines come back."""

import os
import socket
import sys


def quote(text: str) -> str:
    """Any text as one word of the protocol."""
    escaped = "".join(c if c.isprintable() and c not in '"\\' else f"\\u{{{ord(c):x}}}" for c in text)
    return f'"{escaped}"'


def main(title: str) -> str:
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.connect(os.environ.get("RASTERD_SOCKET", "/run/rasterd.socket"))

        def send(*lines: str) -> None:
            daemon.sendall("".join(line + "\n" for line in lines).encode())

        def show(number: int) -> None:
            send(f"text 50% 50% {number:03} size=40% weight=bold anchor=center id=number fade=150ms")

        number = 1
        send("events tap", "layer tickets keep=off", "clear fill=linear(0,0,0,100%,#0f766e,#083344)",
             f"text 50% 12% {quote(title)} w=90% size=7% anchor=center overflow=shrink",
             "text 50% 24% 'NOW SERVING' size=4.5% weight=bold anchor=center fill=#99f6e4",
             "button 35% 78% 30% 13% 'Next, please' fill=white id=next")
        show(number)
        for line in daemon.makefile(encoding="utf-8"):
            if line.startswith("error "):
                return line.strip()
            if line.startswith("tap tickets/next "):
                number = number % 999 + 1
                show(number)
    return "the daemon has gone"


if __name__ == "__main__":
    try:
        sys.exit(main(" ".join(sys.argv[1:]) or "Welcome"))
    except OSError as error:
        sys.exit(f"can't talk to the daemon: {error}")
