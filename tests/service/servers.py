"""Real servers on free loopback ports."""

import asyncio
import email
import email.policy
import queue
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.capture.rack import PATIENCE_S, free_port


def certified(folder, name):
    """A new authority's certificate, and the context of a server that it has certified under that name."""
    authority, server = folder / "authority.pem", folder / "server.pem"
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for options in (
        f"-subj /CN=Authority -keyout {authority} -out {authority} -addext keyUsage=keyCertSign",
        f"-subj /CN=Server -keyout {server} -out {server} -CA {authority} -addext subjectAltName={name}",
    ):
        subprocess.run(f"{new} {options}".split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(server)
    return authority, context


@contextmanager
def smtp(port=None, answers=None, security="none", context=None, password="herons", hold=None, at_most=999, **options):
    """Gives its `mail` settings and a queue of what it receives. With TLS, it wants a password too.

    `answers` has what it says to some addresses, once the event `hold` is set. It greets `at_most` clients at a time.
    """
    inbox, greeted = queue.Queue(), set()

    class Handler:
        async def handle_EHLO(self, server, session, envelope, hostname, responses):
            greeted.add(server)
            if sum(other.transport is not None for other in greeted) > at_most:
                server.transport.close()
            session.host_name = hostname
            return responses

        async def handle_RCPT(self, server, session, envelope, address, rcpt_options):
            while address in (answers or {}) and hold and not hold.is_set():
                await asyncio.sleep(0.01)
            envelope.rcpt_tos.append(address)
            return (answers or {}).get(address, "250 OK")

        async def handle_DATA(self, server, session, envelope):
            inbox.put(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    def authenticate(*asked):
        return AuthResult(success=tuple(asked[-1]) == (b"newswatch", password.encode()), handled=False)

    account = {"user": "newswatch", "password": password} if context else {}
    options |= {
        "ssl_context": context if security == "tls" else None,
        "tls_context": context if security == "starttls" else None,
        "auth_required": bool(context),
        "auth_require_tls": security != "tls",  # it counts only STARTTLS as TLS
        "authenticator": authenticate,
    }
    server = Controller(
        Handler(), "127.0.0.1", port or free_port(), server_hostname="test", ready_timeout=PATIENCE_S, **options
    )
    server.start()
    try:
        yield {"host": "127.0.0.1", "port": server.port, "security": security, **account}, inbox
    finally:
        server.stop()


@contextmanager
def receiver(*statuses, context=None, hold=None):
    """A webhook that answers with these statuses and then with 200. Gives its address and its calls.

    A status may come with headers and a body.
    """
    calls, answers = [], iter(statuses)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            if hold:
                hold.wait(PATIENCE_S)
            answer = next(answers, 200)
            status, headers, body = (answer, {"Location": "/moved"}, b"") if isinstance(answer, int) else answer
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"{'https' if context else 'http'}://127.0.0.1:{server.server_port}/hook?x=1", calls
        finally:
            server.shutdown()
