"""Stands between a client and an unencrypted xrdp, to say what xrdp does not say by itself."""
import contextlib
import socket
import struct
import threading

IO_CHANNEL, CLIPBOARD_CHANNEL = 1003, 1004


def on_channel(channel, data):
    """An MCS Send Data Indication."""
    body = b"\x02\xf0\x80\x68\x00\x01" + struct.pack(">HBH", channel, 0x70, 0x8000 | len(data))
    return struct.pack(">BxH", 3, 4 + len(body) + len(data)) + body + data


def data_pdu(kind, body):
    header = struct.pack("<HHHIxBHBBH", 18 + len(body), 0x17, 1002, 0x103ea, 1, len(body), kind,
                         0, 0)
    return on_channel(IO_CHANNEL, header + body)


def fast_update(code, body=b""):
    return struct.pack(">BH", 0, 0x8000 | 6 + len(body)) + struct.pack("<BH", code,
                                                                       len(body)) + body


def messages(connection):
    with connection.makefile("rb") as stream:
        while start := stream.read(2):
            start += stream.read(2 if start[0] == 3 else start[1] >> 7)
            size = (int.from_bytes(start[2:], "big") if start[0] == 3 else
                    int.from_bytes(start[1:], "big") & 0x7fff)
            yield start + stream.read(size - len(start))


class Relay:
    """Use it in a `with`. It passes one connection on, through `from_server` and `from_client`."""

    def __init__(self, url):
        self.port = int(url.split(":")[2])
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"rdp://127.0.0.1:{self.listener.getsockname()[1]}"
        self.lock = threading.RLock()
        threading.Thread(target=self._serve, daemon=True).start()

    def say(self, message):
        with self.lock:
            self.client.sendall(message)

    def from_server(self, message):
        self.say(message)

    def from_client(self, message):
        self.server.sendall(message)

    def _pump(self, source, handle, sink):
        with contextlib.suppress(OSError):
            for message in messages(source):
                handle(message)
            sink.shutdown(socket.SHUT_WR)

    def _serve(self):
        self.client = self.listener.accept()[0]
        self.server = socket.create_connection(("127.0.0.1", self.port))
        with self.client, self.server:
            upwards = threading.Thread(target=self._pump, daemon=True,
                                       args=(self.client, self.from_client, self.server))
            upwards.start()
            self._pump(self.server, self.from_server, self.client)
            upwards.join()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.close()
