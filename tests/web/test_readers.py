"""What the site's reading threads share."""

import asyncio
import threading
from unittest.mock import patch

from support.databases import store
from support.site_threads import topic

from knownfix.search.index.reader import Catalog
from knownfix.web import readers
from knownfix.web.site import site_of


def test_after_a_write_the_threads_load_the_whole_corpus_once_between_them(site, database):
    def look_up(reader):
        together.wait(60)  # so that each runs in another thread
        newest = reader.known.similar("Quota of widgets exceeded").results[:1]
        return [result.title for result in newest], reader.overview().sources

    async def in_three_threads():
        return await asyncio.gather(
            *(site_of(site.datasette).readers.run(look_up) for _ in range(3))
        )

    together = threading.Barrier(3)
    before = site.run(in_three_threads())
    store(database, topic(99, "Quota of widgets exceeded", "It stops there."))
    with (
        patch("knownfix.search.index.reader.Catalog", wraps=Catalog) as load_arrays,
        patch.object(readers, "count_sources", wraps=readers.count_sources) as count_threads,
    ):
        after = site.run(in_three_threads())
    assert (load_arrays.call_count, count_threads.call_count) == (1, 1)
    assert [titles for titles, _ in after] == [["Quota of widgets exceeded"]] * 3
    assert after[0][1] != before[0][1]
