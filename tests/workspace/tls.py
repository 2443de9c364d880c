"""A private certificate authority for tests over HTTPS, made with the openssl command."""

import ssl
import subprocess


class Authority:
    """Writes a CA to `self.certificate`, and a server certificate that it signed for `names`."""

    def __init__(self, folder, names="IP:127.0.0.1,DNS:localhost"):
        self.folder = folder
        self.certificate = folder / "ca.pem"
        self._issue("ca", "-addext", "keyUsage=critical,keyCertSign")
        self._issue(
            "server",
            *("-CA", "ca.pem", "-CAkey", "ca.key"),
            *("-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE"),
        )

    def _issue(self, name, *options):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        command = ["openssl", "req", "-x509", *key, "-subj", f"/CN=test {name}", "-out", f"{name}.pem", *options]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "server.pem", self.folder / "server.key")
        return context
