"""Whether a daemon is on this machine."""

import re
import socket
from ipaddress import ip_address

# Every address in a daemon's `<10.0.0.5:9618?addrs=10.0.0.5-9618+[fd00--5]-9618&…>`.
_NUMERIC = re.compile(r"\d+\.\d+\.\d+\.\d+|(?<=\[)[\da-fA-F:-]+(?=\])")


def _hosts_in(addresses: str) -> list[str]:
    hosts = []
    for address in re.findall(r"[^\s,]+", addresses):
        if address.startswith(("<", "[")):
            hosts += [each.replace("-", ":") for each in _NUMERIC.findall(address)] or [""]
        else:
            hosts.append(re.split("[:?]", address)[0])
    return hosts


def _is_own(host: str) -> bool:
    for family, kind, _, _, address in socket.getaddrinfo(host, 9, type=socket.SOCK_DGRAM):
        with socket.socket(family, kind) as probe:
            # This sends nothing. It only picks the address from which we would send.
            probe.connect(address)
            if not (ip_address(address[0]).is_loopback or probe.getsockname()[0] == address[0]):
                return False
    return True


def are_all_local(addresses: str) -> bool:
    try:
        return bool(hosts := _hosts_in(addresses)) and all(map(_is_own, hosts))
    except (OSError, ValueError):
        return False
