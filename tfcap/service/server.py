"""Listening on a port until a signal comes."""

import signal
import socket

import uvicorn
from fastapi import FastAPI

from tfcap.errors import TfcapError


def bound(host: str, port: int) -> socket.socket:
    """Claims the port, and refuses connections to it until `serve` is called."""
    try:
        family, kind, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        # asyncio turns off Nagle's delay of 40 ms only where the protocol is named.
        listener = socket.socket(family, kind, socket.IPPROTO_TCP)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise TfcapError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Change --host or --port."
        ) from None
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(app: FastAPI, listener: socket.socket) -> None:
    """After SIGTERM or Ctrl-C, it takes no new request, and answers those that it has."""
    # uvicorn raises the signal again when it is done, which would be no clean exit.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none")).run([listener])
