"""Puts a long stream of fact-checks in order of date, on disk."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from dejacheck.sources.items import Incoming, Item, Note


def newest_first(items: Iterable[Item]) -> Iterator[Item]:
    """Problems and notes come at once. If the stream breaks off, what was read still comes."""
    with closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE items (day INTEGER, item BLOB)")
        count = 0
        for item in items:
            if isinstance(item, Incoming):
                day = item.record.date.toordinal() if item.record.date else 0
                spool.execute("INSERT INTO items VALUES (?, ?)", (day, pickle.dumps(item)))
                count += 1
            else:
                yield item
        yield Note(records_ahead=count)
        spool.execute("CREATE INDEX by_day ON items (day DESC)")
        for (item,) in spool.execute("SELECT item FROM items ORDER BY day DESC, rowid"):
            yield pickle.loads(item)
