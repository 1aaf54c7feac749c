"""More records than one query may hold: listed first, fetched in slices, checked against the list.

This is for machines without condor_history. A schedd cannot page. For each slice it parses its
history from the newest record back to that slice, so the slices are as large as memory allows, and
each stops as early as it can.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import compress, islice
from typing import Any, Protocol

from condor_ledger.sources.remote.history_keys import Key
from condor_ledger.sources.remote.queries import Answer
from condor_ledger.storage.budget import ResourceBudget

# The schedd's side also holds a whole answer before it sends any of it.
MOST_QUERY_ADS = 2**16


class Query(Protocol):
    def __call__(self, since: Key | None, **arguments: Any) -> Answer: ...


class Backlog:
    """The records after `since`. `sample` is an answer that shows what one ad costs."""

    def __init__(
        self, query: Query, since: Key | None, sample: Answer, budget: ResourceBudget
    ) -> None:
        self._query = query
        self._since = since
        self._workers = min(budget.threads, 2)
        ad_bytes = (sample.peak_bytes + sum(map(len, sample.ads))) / len(sample.ads)
        # The bindings double their room whenever it is full, so only a power of two fills it.
        held_ads = 2 ** int(budget.backlog_bytes / ad_bytes).bit_length() // 2
        worker_ads = min(max(held_ads // self._workers, 1), MOST_QUERY_ADS)
        # A few records may join a slice after it was listed.
        self._slice_ads = worker_ads - worker_ads // 64
        with ThreadPoolExecutor(self._workers) as pool:
            listing = pool.submit(query, since, keys_only=True)
            # The newest need no list, so they come meanwhile.
            newest = pool.submit(
                query, since, match=min(worker_ads * self._workers, MOST_QUERY_ADS)
            )
            self.keys: list[Key] = listing.result().result
            self._newest = [newest.result()]

    def fetch(self, start: int, store: Callable[[list[bytes]], None]) -> int:
        """Store the listed records from `start` on. Returns how many of them never came."""
        listed = Counter(self.keys[start:])
        missing = listed.copy()

        def take(answer: Answer) -> list[bytes]:
            # An answer can also hold records that are older than `start` or newer than the list.
            # Of records with one key, two answers may hold the same, so each answer counts alone.
            is_wanted = [missing[key] > 0 for key in answer.result]
            for key, count in Counter(compress(answer.result, is_wanted)).items():
                missing[key] = min(missing[key], listed[key] - count)
            return list(compress(answer.ads, is_wanted))

        arrived = [take(self._newest.pop())]
        slices = iter(list(self._slices(start, missing)))
        asked: set[Future[Answer]] = set()
        with ThreadPoolExecutor(self._workers) as pool:
            while True:
                # The next query starts first, since its ads come only when its scan is over.
                for since, constraint in islice(slices, self._workers - len(asked)):
                    asked.add(pool.submit(self._query, since, constraint=constraint))
                while arrived:
                    store(arrived.pop())
                if not asked:
                    return (+missing).total()
                answered, asked = wait(asked, return_when=FIRST_COMPLETED)
                arrived = [take(answered.pop().result()) for _ in range(len(answered))]

    def _slices(self, start: int, missing: Counter[Key]) -> Iterator[tuple[Key | None, str]]:
        """Ranges of job ids, lowest first, each with the record at which its scan can stop."""
        ids = [(key.cluster_id or 0, key.proc_id or 0) for key in self.keys]
        last_place = {key.identity: place for place, key in enumerate(self.keys)}
        order = iter(sorted(range(start, len(ids)), key=ids.__getitem__))
        for first in order:
            if missing[self.keys[first]] > 0:
                # Records that came already would come again, so they count toward the size.
                in_range = [first, *islice(order, self._slice_ads - 1)]
                members = [place for place in in_range if missing[self.keys[place]] > 0]
                oldest = min(members)
                # A backward scan must not meet a later copy of its stop record.
                earlier = (self.keys[place] for place in reversed(range(oldest)))
                stop = next((k for k in earlier if last_place[k.identity] < oldest), self._since)
                yield stop, _id_range(ids[members[0]], ids[members[-1]])


def _id_range(low: tuple[int, int], high: tuple[int, int]) -> str:
    cluster, proc = "(ClusterId ?: 0)", "(ProcId ?: 0)"
    return (
        f"({cluster} > {low[0]} || ({cluster} == {low[0]} && {proc} >= {low[1]})) && "
        f"({cluster} < {high[0]} || ({cluster} == {high[0]} && {proc} <= {high[1]}))"
    )
