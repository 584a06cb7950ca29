"""Scales the ingest deployment, which gets no requests, by the queue in the store.

Serve copies this module into its controller, so it imports nothing of Hitherto's.
"""

import math
from typing import Any

WANTED = "replicas_wanted"


def by_backlog(context: Any) -> tuple[int, dict[str, Any]]:
    """Every replica reports on the same queue. Serve applies the bounds and the delays."""
    reports = (context.aggregated_metrics or {}).get(WANTED, {}).values()
    return max(1, math.ceil(max(reports, default=context.target_num_replicas))), {}
