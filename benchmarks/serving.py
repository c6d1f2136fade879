"""`fragvision serve` on a free port of this computer, for as long as it is needed."""

import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def serving(folder: Path, *options: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "fragvision", "serve", "--port", str(port), *options]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE) as server:
        try:
            server.stderr.readline()
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()
