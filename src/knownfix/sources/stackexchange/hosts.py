"""Which site a dump is of. Nothing in it says so, but its archive is called after the site."""

import re

from knownfix.sources.document import OmissionError

_LABEL = r"[a-z\d]{1,63}\."
_NETWORK_HOST = re.compile(
    rf"(?<![a-z\d])(?:{_LABEL}){{0,2}}(?:{_LABEL}stackexchange\.com|mathoverflow\.net"
    r"|(?:stackoverflow|stackapps|askubuntu|serverfault|superuser)\.com)"
)
_ANY_HOST = re.compile(rf"(?<![a-z\d])(?:{_LABEL}){{1,4}}(?:com|net|org)\b")
_SITE = re.compile(r"\s*(?:https?://)?([^/\s]+)")
_ARCHIVE = re.compile(r"\.(?:7z|zip|tar|tgz|tar\.\w+)$")


def host_of_dump(path: str, site: str | None) -> str:
    """A dump's own name comes before `--site`, which may be meant for other files of the run."""
    parts = path.lower().replace("\\", "/").split("/")
    outermost = next((n for n, part in enumerate(parts) if _ARCHIVE.search(part)), -2)
    above, own_name = "/".join(parts[:outermost]), "/".join(parts[outermost:])
    hosts = (
        _NETWORK_HOST.findall(own_name)
        or _SITE.findall((site or "").lower())[:1]
        or _NETWORK_HOST.findall(above)
        or _ANY_HOST.findall(own_name)
    )
    if not hosts:
        raise OmissionError(
            "a Stack Exchange dump does not name its site; give it with --site https://askubuntu.com"
        )
    return str(hosts[-1]).removeprefix("www.")
