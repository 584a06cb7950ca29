def build(desk, chores):
    from hitherto.ingest.derived.rebuild import Rebuild

    return [Rebuild(chore, [], []) for chore in chores]
