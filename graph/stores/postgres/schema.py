"""Numbered, append-only migrations. A script's number is the stored format that it brings."""

from importlib.resources import files

from hitherto.errors import ConfigurationError
from hitherto.graph.stores.postgres.connection import Connection

# Any number will do, as long as every release takes the same lock.
_LOCK = int.from_bytes(b"hitherto")


def scripts() -> dict[int, str]:
    found = sorted((files(__package__) / "migrations").iterdir(), key=lambda script: script.name)
    return {int(script.name[:4]): script.read_text(encoding="utf-8") for script in found}


def migrate(connection: Connection, schema: str, create: bool = True) -> None:
    """A store that is up to date is only read, so a role that cannot change tables can open it."""
    newest = max(scripts())
    if (current := _format(connection, schema, newest)) == newest:
        return
    if not current and not create:
        raise ConfigurationError(f"there is no store in the schema {schema} of that database")
    # Another process may be opening the same new database: look again while holding the lock.
    connection.begin("READ COMMITTED", ("SET LOCAL statement_timeout = 0", ()))
    connection.run_script(f"SELECT pg_advisory_xact_lock({_LOCK})")
    current = _format(connection, schema, newest)
    # IF NOT EXISTS would need the right to create schemas even when this one exists.
    if not connection.rows("SELECT FROM pg_namespace WHERE nspname = %s", [schema]):
        connection.run_script(f'CREATE SCHEMA "{schema}"')
    connection.run_script(f'SET LOCAL search_path = "{schema}"')
    connection.run_script("".join(script for number, script in scripts().items() if number > current))
    connection.run_script(f"UPDATE hitherto_format SET number = {newest}")
    connection.commit()


def _format(connection: Connection, schema: str, newest: int) -> int:
    listed = "SELECT FROM pg_tables WHERE schemaname = %s AND tablename = 'hitherto_format'"
    if not connection.rows(listed, [schema]):
        return 0
    number: int = connection.rows(f'SELECT number FROM "{schema}".hitherto_format')[0][0]
    if number > newest:
        raise ConfigurationError(
            f"this store has format {number}, and this release reads up to {newest}: upgrade Hitherto"
        )
    return number
