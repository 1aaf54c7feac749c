"""Listens, on loopback unless a login proxy stands in front."""

import logging
import socket
from collections.abc import Callable
from urllib.parse import urlsplit

import waitress

from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.web.admission import Admission, is_loopback
from condor_ledger.web.app import create_app

_THREADS = 4


def _listener(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with --port; "
            "0 picks a free one."
        ) from error


def serve(config: Config, host: str, port: int, announce: Callable[[str], None]) -> None:
    """`announce` is given the address to open, once it answers."""
    settings = config.dashboard
    if not (is_loopback(host) or settings.url):
        raise UsageError(
            f"On {host}, other machines could reach the dashboard. Put it behind your login proxy, "
            "and set url and proxy_secret_file under [dashboard]. For yourself alone, keep the "
            f"default and open a tunnel: ssh -L {port}:127.0.0.1:{port} THIS-MACHINE"
        )
    admission = Admission.of(settings)
    with _listener(host, port) as listener:
        app = create_app(config, admission)
        place = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        direct = f"http://{place}/?token={admission.secret}"
        announce(f"{settings.url}/ (the proxy reaches it at {place})" if settings.url else direct)
        # Readers who wait for a thread are no fault.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        waitress.serve(
            app,
            sockets=[listener],
            threads=_THREADS,
            url_prefix=urlsplit(settings.url or "").path,
            max_request_body_size=1024,
            ident=None,
        )
