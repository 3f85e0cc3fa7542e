#!/usr/bin/env python3
"""A stand-in kubelet that serves only port-forward, for a lab whose Pods never run.

The API server hands it the WebSocket of `GET pods/NAME/portforward`, and it relays
POD_PORT of any Pod to 127.0.0.1:LOCAL_PORT. It speaks v4.channel.k8s.io, as kube-rs
does, one port per connection. `kubectl port-forward` needs SPDY and is refused.
`lab up` starts it and creates the Node that points at it.
"""

import argparse
import base64
import contextlib
import hashlib
import http.server
import socket
import ssl
import struct
import urllib.parse
from select import select
from typing import ClassVar

LOOPBACK = "127.0.0.1"
PROTOCOL = "v4.channel.k8s.io"
WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
CONTINUATION, BINARY, CLOSE, PING, PONG = 0x0, 0x2, 0x8, 0x9, 0xA
DATA, ERROR = b"\x00", b"\x01"  # The first byte of every message names its channel.


class WebSocket:
    """The server's side of RFC 6455 framing."""

    def __init__(self, connection: ssl.SSLSocket) -> None:
        self.connection = connection

    def send(self, payload: bytes, opcode: int = BINARY) -> None:
        size = len(payload)
        length = bytes([size]) if size < 126 else struct.pack("!BH", 126, size)
        self.connection.sendall(bytes([0x80 | opcode]) + length + payload)

    def receive(self) -> tuple[int, bytes]:
        first, second = self.read(2)
        size = second & 0x7F
        if size >= 126:
            size = int.from_bytes(self.read(2 if size == 126 else 8), "big")
        mask = self.read(4) if second & 0x80 else bytes(4)
        return first & 0x0F, bytes(byte ^ mask[i % 4] for i, byte in enumerate(self.read(size)))

    def read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            chunk = self.connection.recv(size - len(data))
            if not chunk:
                raise ConnectionResetError("the client went away")
            data += chunk
        return data


def relay(client: WebSocket, pod: socket.socket) -> None:
    """Copies bytes both ways until either side closes."""
    while True:
        # TLS may hold decrypted bytes that select cannot see.
        buffered = client.connection.pending()
        ready = [client.connection] if buffered else select([client.connection, pod], [], [])[0]
        if pod in ready:
            data = pod.recv(32 * 1024)
            if not data:
                return
            client.send(DATA + data)
        if client.connection in ready:
            opcode, payload = client.receive()
            if opcode == CLOSE:
                return
            if opcode == PING:
                client.send(payload, PONG)
            elif opcode == CONTINUATION:
                pod.sendall(payload)
            elif opcode == BINARY and payload.startswith(DATA):
                pod.sendall(payload[1:])


class Kubelet(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    local_ports: ClassVar[dict[int, int]] = {}

    def do_GET(self) -> None:
        url = urllib.parse.urlsplit(self.path)
        port = ",".join(urllib.parse.parse_qs(url.query).get("port", []))
        key = self.headers["Sec-WebSocket-Key"]
        if not url.path.startswith("/portForward/"):
            self.send_error(404, "only port-forward is served")
        elif not key or PROTOCOL not in self.headers.get("Sec-WebSocket-Protocol", ""):
            self.send_error(400, f"only WebSocket with {PROTOCOL} is spoken")
        elif not (port.isdecimal() and 0 < int(port) < 65536):
            self.send_error(400, "exactly one port is needed")
        else:
            self.upgrade(key)
            with contextlib.suppress(OSError):
                self.forward(WebSocket(self.connection), int(port))

    def upgrade(self, key: str) -> None:
        digest = hashlib.sha1((key + WEBSOCKET_GUID).encode()).digest()
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(digest).decode())
        self.send_header("Sec-WebSocket-Protocol", PROTOCOL)
        self.end_headers()
        self.close_connection = True

    def forward(self, client: WebSocket, port: int) -> None:
        for channel in DATA, ERROR:
            client.send(channel + struct.pack("<H", port))
        try:
            pod = socket.create_connection((LOOPBACK, self.local_ports[port]))
        except (KeyError, ConnectionRefusedError):
            client.send(ERROR + f"error forwarding port {port}: connection refused".encode())
        else:
            with pod:
                relay(client, pod)
        client.send(struct.pack("!H", 1000), CLOSE)


def port_pair(text: str) -> tuple[int, int]:
    pod_port, local_port = text.split("=")
    return int(pod_port), int(local_port)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("port", type=int, help="the Node's status.daemonEndpoints.kubeletEndpoint.Port")
    parser.add_argument("cert", help="any certificate: the lab's API server does not verify kubelets")
    parser.add_argument("key")
    parser.add_argument("ports", type=port_pair, nargs="+", metavar="POD_PORT=LOCAL_PORT")
    arguments = parser.parse_args()

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(arguments.cert, arguments.key)
    server = http.server.ThreadingHTTPServer((LOOPBACK, arguments.port), Kubelet)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    Kubelet.local_ports = dict(arguments.ports)
    server.serve_forever()


if __name__ == "__main__":
    main()
