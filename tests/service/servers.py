"""Real servers on free loopback ports."""

import email
import email.policy
import queue
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

PATIENCE = 120


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def smtp(port=None, refuse=()):
    """Gives its `mail` settings and a queue of what it receives."""
    inbox = queue.Queue()

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            if set(envelope.rcpt_tos) & set(refuse):
                return "550 no such mailbox"
            inbox.put(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    server = Controller(Handler(), "127.0.0.1", port or free_port(), server_hostname="test", ready_timeout=PATIENCE)
    server.start()
    try:
        yield {"host": "127.0.0.1", "port": server.port, "security": "none"}, inbox
    finally:
        server.stop()


@contextmanager
def receiver(*statuses):
    """A webhook that answers with these statuses and then with 200. Gives its address and its calls."""
    calls, answers = [], iter(statuses)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(next(answers, 200))
            self.send_header("Location", "/moved")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/hook?x=1", calls
        finally:
            server.shutdown()
