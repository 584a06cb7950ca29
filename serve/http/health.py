"""Routes for probes."""

from fastapi import APIRouter

from hitherto.outputs import Health
from hitherto.serve.http.context import TheMemory

router = APIRouter(tags=["Health"])


@router.get("/readyz")
def ready(memory: TheMemory) -> dict[str, bool]:
    """200 once the store answers. A model's outage does not make a server unready."""
    memory.ontology()
    return {"ready": True}


@router.get("/healthz")
def health(memory: TheMemory) -> Health:
    """Always 200, so that a probe does not restart a server over another's fault: read `status`."""
    return memory.health()
