"""A real HyperKitty on loopback. Run by a Python that has it: `python THIS FOLDER MBOX`.

It prints its port, then serves the mails of the mbox as builders@example.org until it is killed.
"""

import mailbox
import sys
from email import message_from_bytes, policy
from unittest.mock import patch
from wsgiref.simple_server import make_server

import django
from django.conf import settings
from hyperkitty.tests import settings_test
from mailmanclient import MailmanConnectionError


def configure(folder):
    theirs = {name: value for name, value in vars(settings_test).items() if name.isupper()}
    ours = {
        "ALLOWED_HOSTS": ["127.0.0.1"],
        "DATABASES": {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        "HAYSTACK_SIGNAL_PROCESSOR": "haystack.signals.BaseSignalProcessor",
        "HYPERKITTY_BATCH_MODE": True,
        "STATIC_ROOT": folder,
        "LOGGING": {},
    }
    settings.configure(**theirs | ours)
    django.setup()


def serve(mbox):
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from hyperkitty.lib.incoming import add_to_list

    call_command("migrate", verbosity=0)
    for mail in mailbox.mbox(mbox):
        add_to_list("builders@example.org", message_from_bytes(bytes(mail), policy=policy.default))
    server = make_server("127.0.0.1", 0, get_wsgi_application())
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    configure(sys.argv[1])
    # There is no Mailman behind this archive, and nothing may go looking for one.
    with patch(
        "mailmanclient.restbase.connection.Connection.call", side_effect=MailmanConnectionError
    ):
        serve(sys.argv[2])
