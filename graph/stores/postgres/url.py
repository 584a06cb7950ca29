"""Reads the store's URL, which is libpq's with two parameters of our own: `schema` and `pool_size`."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from hitherto.errors import ConfigurationError

_OURS = {"schema": "hitherto", "pool_size": "10"}
# The URL can change each of these. With them, a host that has vanished is given up in half a minute.
_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
    "fallback_application_name": "hitherto",
    "target_session_attrs": "read-write",  # of several hosts, the primary
}


@dataclass(frozen=True, slots=True)
class Address:
    parameters: dict[str, str] = field(repr=False)  # for libpq, with the password
    schema: str
    pool_size: int

    def __str__(self) -> str:
        host, port, database = (self.parameters.get(name, "") for name in ("host", "port", "dbname"))
        return f"postgresql://{host}{port and ':'}{port}/{database}"


def parse_url(url: str, user: str = "", password: str = "") -> Address:
    start, _, query = url.partition("?")
    ours, theirs = dict(_OURS), []
    for pair in filter(None, query.split("&")):
        name, _, value = pair.partition("=")
        if name in ours:
            ours[name] = unquote(value)
        else:
            theirs.append(pair)
    parameters = _libpq_parameters(f"{start}?{'&'.join(theirs)}")
    if not re.fullmatch(r"[a-z_][a-z0-9_]{0,62}", ours["schema"]):
        raise ConfigurationError("the store's schema must be up to 63 small letters, digits and underscores")
    if not re.fullmatch(r"[1-9][0-9]{0,3}", ours["pool_size"]):
        raise ConfigurationError("the store's pool_size must be a number from 1 to 9999")
    given = {name: value for name, value in (("user", user), ("password", password)) if value}
    parameters = _DEFAULTS | parameters | given | {"client_encoding": "UTF8"}
    return Address(parameters, ours["schema"], int(ours["pool_size"]))


def _libpq_parameters(url: str) -> dict[str, str]:
    # libpq's own error would quote the URL.
    with suppress(psycopg.Error, UnicodeError):
        found = {name: str(value) for name, value in conninfo_to_dict(url).items()}
        # A password with "@" or "/" in it is cut short, and its rest taken for what errors do show.
        spilt = "@" in found.get("host", "") + found.get("dbname", "")
        if not spilt and re.fullmatch(r"[0-9,]*", found.get("port", "")):
            return found
    raise ConfigurationError(
        "the store's URL must look like postgresql://user:password@host:5432/database, "
        "with the password percent-encoded and only parameters that libpq knows"
    )
