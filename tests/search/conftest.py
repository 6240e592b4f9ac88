import pytest
from support.issues import add_issues

from knownfix import KnowledgeBase


@pytest.fixture
def known_of(db_path):
    opened = []

    def build(*issues):
        add_issues(db_path, *issues)
        opened.append(KnowledgeBase(db_path))
        return opened[-1]

    yield build
    for known in opened:
        known.close()
