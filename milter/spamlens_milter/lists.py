"""An allow or block list of addresses, domains and client networks."""

import ipaddress
import re
from collections.abc import Iterable

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

_ENTRY = re.compile(r"(?:([^\s@*<>]+)@|\*?@|\*?\.)?([\w-]+(?:\.[\w-]+)*\.[^\W\d][\w-]*)")


def in_networks(client_ip: str, networks: Iterable[Network]) -> bool:
    try:
        address = ipaddress.ip_address(client_ip)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return any(address in network for network in networks)


def ascii_domain(domain: str) -> str:
    domain = domain.lower().rstrip(".")
    try:
        return domain if domain.isascii() else domain.encode("idna").decode()
    except UnicodeError:
        return domain


def domains_over(address: str) -> list[str]:
    """An address's domain, and each above it."""
    labels = ascii_domain(address.rpartition("@")[2][-253:]).split(".")
    return [".".join(labels[at:]) for at in range(len(labels))]


class SenderList:
    """A domain covers its subdomains. Raises ValueError for an entry that is none of the three kinds."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.names: set[str] = set()
        self.networks: list[Network] = []
        for entry in entries:
            if found := _ENTRY.fullmatch(entry.strip().lower()):
                self.names.add(f"{found[1]}@" * bool(found[1]) + ascii_domain(found[2]))
                continue
            try:
                self.networks.append(ipaddress.ip_network(entry.strip()))
            except ValueError:
                raise ValueError(f"write {entry} like ann@example.com, example.com or 192.0.2.0/24") from None

    def has_client(self, client_ip: str) -> bool:
        return bool(self.networks) and in_networks(client_ip, self.networks)

    def has_sender(self, address: str) -> bool:
        if not (self.names and "@" in address):
            return False
        domains = domains_over(address)
        return not self.names.isdisjoint([f"{address.rpartition('@')[0].lower()}@{domains[0]}", *domains])
