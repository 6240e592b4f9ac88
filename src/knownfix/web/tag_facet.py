"""A facet over lists of tags.

Datasette's array facet unpacks every row's list, and runs out of time on tens of thousands of
threads. They share a few thousand lists, so this one counts the lists first.
"""

from typing import Any

from datasette.database import QueryInterrupted
from datasette.facets import Facet
from datasette.utils import escape_sqlite, path_with_added_args, path_with_removed_args

_COUNT = """
    SELECT value, sum(uses)
    FROM (SELECT {column} AS list, count(*) AS uses FROM ({rows}) GROUP BY 1), json_each(list)
    GROUP BY value ORDER BY 2 DESC, value LIMIT {limit}
"""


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
        sql = _COUNT.format(column=escape_sqlite(column), rows=self.sql, limit=size + 1)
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
        toggled = path_with_removed_args if is_selected else path_with_added_args
        path = self.ds.urls.path(toggled(self.request, {argument: tag}))
        return {
            "value": tag,
            "label": tag,
            "count": count,
            "selected": is_selected,
            "toggle_url": self.ds.absolute_url(self.request, path),
        }
