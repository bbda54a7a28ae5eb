"""An npm registry on this machine that has only our packages, so that `npx hookctl` can be tried before a release."""

import base64
import hashlib
import json
import tarfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


def manifest_of(tarball: Path) -> dict[str, Any]:
    with tarfile.open(tarball) as archive:
        file = archive.extractfile("package/package.json")
        assert file is not None
        manifest: dict[str, Any] = json.load(file)
        return manifest


@contextmanager
def serve(dist: Path) -> Iterator[str]:
    """Gives the registry's address."""
    answers: dict[str, bytes] = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = answers.get(self.path, b"{}")
            self.send_response(200 if self.path in answers else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self) -> None:
            self.send_error(404)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        for tarball in dist.glob("hookctl-*.tgz"):
            manifest, content = manifest_of(tarball), tarball.read_bytes()
            name, version = manifest["name"], manifest["version"]
            path = f"/{name}/-/{tarball.name}"
            integrity = "sha512-" + base64.b64encode(hashlib.sha512(content).digest()).decode()
            manifest["dist"] = {"tarball": address + path, "integrity": integrity}
            listing = {"name": name, "dist-tags": {"latest": version}, "versions": {version: manifest}}
            answers.update({path: content, f"/{name}": json.dumps(listing).encode()})
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield address
        finally:
            server.shutdown()
