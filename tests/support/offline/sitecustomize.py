"""Keeps a Python process off the network: it may resolve and reach loopback addresses only.

conftest.py loads this, and puts its folder on the PYTHONPATH of every process that a test starts.
"""

import os
import sys
from ipaddress import ip_address
from pathlib import Path

LOG_VARIABLE = "KNOWNFIX_TEST_REFUSED_HOSTS"
_LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}
_CONTACTS = {"socket.connect", "socket.sendto", "socket.sendmsg"}


def _refuse_other_hosts(event, arguments):
    if event in _LOOKUPS:
        host = arguments[0]
    elif event in _CONTACTS and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    host = os.fsdecode(host or "localhost")
    if not _is_loopback(host):
        # The caller may well swallow the exception, so the test is failed by this log.
        if log := os.environ.get(LOG_VARIABLE):
            with Path(log).open("a") as file:
                print(host, file=file)
        raise OSError(f"A test may not reach {host}")


def _is_loopback(host):
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


sys.addaudithook(_refuse_other_hosts)
