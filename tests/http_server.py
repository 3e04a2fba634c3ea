"""An HTTP server on the loopback interface, for the tests of downloads."""

from contextlib import contextmanager
from functools import partial
from http.server import ThreadingHTTPServer
from threading import Thread


@contextmanager
def serve_http(handler):
    """Run a server with the request `handler` during the block, and yield its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=partial(server.serve_forever, poll_interval=0.01)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
