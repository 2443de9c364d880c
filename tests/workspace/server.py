"""The HTTP/1.1 server under the fake workspace: a thread for each connection."""

import contextlib
import itertools
import socket
import struct
import threading
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler

from .protocol import Hangup, Request


class Server:
    def __init__(self, answer, clock, tls=None, port=0):
        self.answer = answer
        self.clock = clock
        self.tls = tls
        self.listener = socket.create_server(("127.0.0.1", port), backlog=1024)
        self.port = self.listener.getsockname()[1]
        self.sockets = set()
        self.stopping = False
        self.thread = threading.Thread(target=self.accept, daemon=True)
        self.thread.start()

    def stop(self):
        self.stopping = True
        socket.create_connection(("127.0.0.1", self.port)).close()  # wakes accept()
        self.thread.join()
        self.listener.close()
        for connection in list(self.sockets):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def accept(self):
        for number in itertools.count(1):
            connection, _ = self.listener.accept()
            if self.stopping:
                connection.close()
                return
            threading.Thread(target=self.serve, args=(connection, number), daemon=True).start()

    def serve(self, connection, number):
        try:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self.tls:
                connection = self.tls.wrap_socket(connection, server_side=True)
            self.sockets.add(connection)
            Handler(connection, number, self)
        except Hangup:
            with contextlib.suppress(OSError):
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        except OSError:
            pass  # clients are killed and give up, as tests intend
        finally:
            self.sockets.discard(connection)
            connection.close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def exchange(self):
        path, _, query = self.path.partition("?")
        request = Request(self.command, path, query, self.headers, self.read_body(), self.client_address)
        response = self.server.answer(request)
        date = formatdate(self.server.clock.epoch_ms() // 1000, usegmt=True)
        headers = {"Content-Length": len(response.body), "Date": date, **response.headers}
        head = f"HTTP/1.1 {response.status} \r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        body = b"" if self.command == "HEAD" else response.body[: response.send_only]
        size, pause = response.drip or (len(body) or 1, 0)
        self.wfile.write(head.encode() + b"\r\n" + body[:size])
        for start in range(size, len(body), size):
            self.server.clock.sleep(pause)
            self.wfile.write(body[start : start + size])
        if response.send_only is not None:
            self.close_connection = True

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = exchange

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.read_exactly(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline() or "0", 16):
            chunks.append(self.read_exactly(size + 2)[:-2])
        self.read_exactly(2)
        return b"".join(chunks)

    def read_exactly(self, size):
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionAbortedError
        return data

    def log_message(self, *_):
        """The workspace keeps its own log."""
