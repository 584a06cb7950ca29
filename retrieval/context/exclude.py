"""Facts and passages, without those from the episodes that the prompt has already.

A thread's query is made from those same episodes. If they were removed only after ranking, they would take
every place, and raise their neighbours' scores.
"""

from hitherto.retrieval.index.base import Index
from hitherto.retrieval.index.cache import IndexView
from hitherto.retrieval.index.table import Mask, among, keys
from hitherto.retrieval.ranking.fusion import ScoreParts
from hitherto.retrieval.ranking.scoring import SearchSession
from hitherto.retrieval.requests import ContextRequest
from hitherto.retrieval.scopes.episodes import PassageScope
from hitherto.retrieval.scopes.facts import FactScope


class BlockFactScope(FactScope):
    def allowed(self, search: SearchSession, view: IndexView) -> Mask:
        allowed, unseen = super().allowed(search, view), _unseen(search, view.index(self.index))
        return allowed if unseen is None else allowed & unseen


class BlockPassageScope(PassageScope):
    def add_signals(self, search: SearchSession, view: IndexView, parts: ScoreParts, allowed: Mask) -> None:
        if (unseen := _unseen(search, view.index(self.index))) is not None:
            parts.update({name: part * unseen for name, part in parts.items()})
            allowed &= unseen
        super().add_signals(search, view, parts, allowed)


def _unseen(search: SearchSession, index: Index) -> Mask | None:
    request = search.query.request
    if isinstance(request, ContextRequest) and request.exclude:
        return ~among(index["episode"], keys(request.exclude))
    return None
