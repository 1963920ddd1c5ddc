"""Serve a study's pages."""

import ipaddress
import logging
import socket
import sys
from collections.abc import Callable

import psutil
import waitress

from .app import create_app
from .store import Study

_CONNECTIONS = 500  # a browser keeps up to six open
_SPARE_FILES = 64  # for the database, its journal, templates and style sheets


def serve(study: Study, host: str, port: int, announce: Callable[[str], object]) -> None:
    """Serve a study until Ctrl-C, calling ``announce`` with each address once it listens."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is normal
    server = waitress.create_server(
        create_app(study),
        sockets=[listener],
        connection_limit=_connection_limit(),
        channel_timeout=5,  # idle connections soon make way for waiting ones
        cleanup_interval=1,
        max_request_body_size=4096,
    )
    bound, port = listener.getsockname()[:2]
    for address in addresses(family) if ipaddress.ip_address(bound).is_unspecified else [host]:
        announce(f"http://{f'[{address}]' if ':' in address else address}:{port}/")
    server.run()


def addresses(family: socket.AddressFamily) -> list[str]:
    """List this machine's addresses that other machines can use, or else its own."""
    entries = (entry for interface in psutil.net_if_addrs().values() for entry in interface)
    found = [ipaddress.ip_address(x.address) for x in entries if x.family == family]
    outward = [x for x in found if not (x.is_loopback or x.is_link_local)]
    return [str(address) for address in outward or found]


def _connection_limit() -> int:
    """Each connection is an open file, and an answer cannot be stored when they run out."""
    if sys.platform == "win32":
        return _CONNECTIONS
    import resource

    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if allowed == resource.RLIM_INFINITY:
        return _CONNECTIONS
    return min(_CONNECTIONS, max(allowed - _SPARE_FILES, allowed // 2))
