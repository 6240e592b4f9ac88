"""A facet over lists of tags.

Datasette's array facet unpacks every row's list, and runs out of time on tens of thousands of
threads.
"""

from typing import Any

from datasette.database import QueryInterrupted
from datasette.facets import Facet

from knownfix.store.queries.table_queries import tag_counts_query
from knownfix.web import compat


class TagFacet(Facet):  # type: ignore[misc]
    type = "tag"

    async def facet_results(self) -> tuple[list[dict[str, Any]], list[str]]:
        """The facets that were counted, and the columns that took too long."""
        facets, timed_out = [], []
        for given in self.get_configs():
            column = given["config"]["simple"]
            try:
                facets.append(await self._facet(column))
            except QueryInterrupted:
                timed_out.append(column)
        return facets, timed_out

    async def _facet(self, column: str) -> dict[str, Any]:
        size = self.get_facet_size()
        sql = tag_counts_query(self.sql, column, size + 1)
        time_limit = self.ds.setting("facet_time_limit_ms")
        counts = await self.ds.execute(
            self.database, sql, self.params, custom_time_limit=time_limit
        )
        return {
            "name": column,
            "type": "array",  # as Datasette's own would be shown and exported
            "hideable": False,
            "results": [self._choice(column, tag, count) for tag, count in counts.rows[:size]],
            "truncated": len(counts) > size,
        }

    def _choice(self, column: str, tag: str, count: int) -> dict[str, Any]:
        argument = f"{column}__arraycontains"
        is_selected = (argument, tag) in self.get_querystring_pairs()
        path = self.ds.urls.path(
            compat.toggled_path(self.request, argument, tag, is_on=is_selected)
        )
        return {
            "value": tag,
            "label": tag,
            "count": count,
            "selected": is_selected,
            "toggle_url": self.ds.absolute_url(self.request, path),
        }
