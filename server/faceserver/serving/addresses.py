"""Where a server listens, and what it tells booths to use."""

import ipaddress
import socket

import psutil

from facecommon.errors import FacelabError
from facecommon.wire import DEFAULT_PORT

EVERYWHERE = "0.0.0.0"


def listening_address(host: str, option: str = "--host") -> str:
    """Debian and Ubuntu give the machine's own name the address 127.0.1.1, where no booth could reach it."""
    try:
        address = socket.gethostbyname(host)
    except OSError, UnicodeError:
        raise FacelabError(f"Cannot listen on {host}: no IPv4 address has that name. {_advice(option)}") from None
    means_this_machine = host == address or host.lower() in ("localhost", "localhost.localdomain")
    if ipaddress.ip_address(address).is_loopback and not means_this_machine:
        raise FacelabError(f"On this machine {host} stands for {address}, which no other can reach. {_advice(option)}")
    return address


def booths_address(host: str, port: int) -> str:
    if host in (EVERYWHERE, ""):
        host = socket.gethostname()
    if port == DEFAULT_PORT:
        return host
    return f"{host}:{port}"


def _advice(option: str) -> str:
    entries = [entry for interface in psutil.net_if_addrs().values() for entry in interface]
    addresses = [entry.address for entry in entries if entry.family == socket.AF_INET]
    outward = [address for address in addresses if not ipaddress.ip_address(address).is_loopback]
    advice = f"Give {option} {EVERYWHERE} to listen on every network"
    if outward:
        return f"{advice}, or one of: {', '.join(outward)}."
    return f"{advice}."
