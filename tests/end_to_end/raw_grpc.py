"""Just enough of gRPC over HTTP/2 for tests that must choose a call's socket, or leave it idle."""

import socket
import struct

DATA, HEADERS, RESET, SETTINGS, PING, WINDOW_UPDATE = 0, 1, 3, 4, 6, 8
END_STREAM, ACK, END_HEADERS = 1, 1, 4


def connect(address: str) -> socket.socket:
    host, _, port = address.rpartition(":")
    return socket.create_connection((host.strip("[]"), int(port)), timeout=20)


def frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream) + payload


class RawClient:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.last_stream = -1
        preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(SETTINGS, 0, 0)
        connection.sendall(preface + frame(WINDOW_UPDATE, 0, 0, (1 << 30).to_bytes(4)))

    def send(self, method: str, message: bytes = b"", is_last: bool = True) -> int:
        """Starts a call, and returns its stream."""
        headers = {":method": "POST", ":scheme": "http", ":path": f"/{method}", ":authority": "a"}
        headers |= {"content-type": "application/grpc", "te": "trailers"}
        block = "".join(f"\0{chr(len(k))}{k}{chr(len(v))}{v}" for k, v in headers.items())
        self.last_stream += 2
        data = struct.pack(">BI", 0, len(message)) + message
        self.connection.sendall(
            frame(HEADERS, END_HEADERS, self.last_stream, block.encode())
            + frame(DATA, END_STREAM if is_last else 0, self.last_stream, data)
        )
        return self.last_stream

    def receive(self, stream: int) -> bytes | None:
        """The stream's first message, or None if it ends without one."""
        while True:
            size, kind, flags, number = struct.unpack(">3sBBI", self.read(9))
            payload = self.read(int.from_bytes(size))
            if kind in (SETTINGS, PING) and not flags & ACK:
                self.connection.sendall(frame(kind, ACK, 0, payload if kind == PING else b""))
            elif number == stream and kind == DATA:
                return payload[5:]
            elif number == stream and (kind == RESET or flags & END_STREAM):
                return None

    def read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self.connection.recv(size - len(data))):
                raise ConnectionError("the daemon closed the connection")
            data += more
        return data
