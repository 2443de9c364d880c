"""A proxy on loopback that tunnels every CONNECT to one fake workspace."""

import contextlib
import itertools
import select
import socket
import socketserver
import threading


class Proxy(socketserver.ThreadingTCPServer):
    """Serves inside a `with` block. `heads` holds what each client sent before its tunnel opened."""

    def __init__(self, workspace):
        super().__init__(("127.0.0.1", 0), Tunnel)
        self.target = ("127.0.0.1", workspace.port)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.heads = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        head = b"".join(itertools.takewhile(bytes.strip, self.rfile)).decode()
        self.server.heads.append(head)
        if not head.startswith("CONNECT "):
            return
        with socket.create_connection(self.server.target) as upstream, contextlib.suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            other = {self.connection: upstream, upstream: self.connection}
            while True:
                source = select.select(list(other), [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                other[source].sendall(data)
