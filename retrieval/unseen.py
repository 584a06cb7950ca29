"""Facts and passages, without those from the episodes that the prompt has already.

A thread's query is made of those very episodes. Left in until the end, they would win every place, and pass
their scores on to their neighbours.
"""

from hitherto.retrieval.cache import View
from hitherto.retrieval.episodes import Passages
from hitherto.retrieval.facts import Facts
from hitherto.retrieval.matching import Search
from hitherto.retrieval.ranking import Parts, Scope
from hitherto.retrieval.requests import ContextRequest
from hitherto.retrieval.table import Mask, among, keys


class _Unseen(Scope):
    def add_signals(self, search: Search, view: View, parts: Parts, allowed: Mask) -> None:
        request = search.query.request
        if isinstance(request, ContextRequest) and request.exclude:
            unseen = ~among(view.index(self.index)["episode"], keys(request.exclude))
            parts.update({name: part * unseen for name, part in parts.items()})
            allowed &= unseen
        super().add_signals(search, view, parts, allowed)  # type: ignore[safe-super]


class UnseenFacts(_Unseen, Facts):
    pass


class UnseenPassages(_Unseen, Passages):
    pass
