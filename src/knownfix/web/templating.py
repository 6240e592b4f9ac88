"""What the templates may use, and how ours take the place of some of Datasette's."""

from pathlib import Path

from jinja2 import ChoiceLoader, Environment, FileSystemLoader

from knownfix.extract.quotation import as_blocks
from knownfix.model import wording
from knownfix.model.urls import is_web_address
from knownfix.store.derived.errors import signature_id
from knownfix.web import typesetting
from knownfix.web.cells import FLAGS
from knownfix.web.question import MOST_MEGABYTES
from knownfix.web.site import Site

# Not at the top of `templates`, where they would also restyle a Datasette that is not ours.
_OVERRIDES = Path(__file__).parent / "templates" / "overrides"


def prepare(env: Environment, site: Site) -> None:
    assert env.loader is not None
    # The owner's `--template-dir` still comes first.
    folders = [folder for folder in (site.datasette.template_dir, _OVERRIDES) if folder]
    env.loader = ChoiceLoader([FileSystemLoader(folders), env.loader])
    env.globals["knownfix"] = {
        "site": site,
        "links": site.links,
        "wording": wording,
        "typeset": typesetting,
        "as_blocks": as_blocks,
        "is_web_address": is_web_address,
        "signature_id": signature_id,
        "flags": FLAGS,
        "most_megabytes": MOST_MEGABYTES,
    }
