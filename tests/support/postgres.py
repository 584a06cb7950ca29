"""A PostgreSQL server for tests, on loopback. Its collation is ICU's English, which is not bytewise."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

from hitherto.components import open_store
from hitherto.settings import read_settings
from support.bolt import free_ports
from support.needs import need

USER, PASSWORD = "hitherto", "test-password"
# The server refuses to run as root.
ACCOUNT = {"user": "nobody", "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def find_program(name):
    """Debian keeps the server's programs off the path. `.ci/postgres` fills the last folder."""
    folders = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), "/usr/sbin"]
    folders += [os.environ["PATH"], Path(__file__).parents[2] / ".cache/postgres/bin"]
    return shutil.which(name, path=os.pathsep.join(map(str, folders)))


def need_postgres():
    need(find_spec("psycopg"), "needs the postgres extra")
    need(find_program("initdb"), "needs a PostgreSQL server: run .ci/postgres")


class Server:
    def __init__(self, folder):
        self.folder, self.data = folder, folder / "data"
        [self.port] = free_ports(1)
        self.url = f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        self._programs = Path(find_program("initdb")).resolve().parent

    def create(self, durable):
        (self.folder / "password").write_text(PASSWORD)
        self._run(
            *("initdb", "--no-sync", "--username", USER, "--pwfile", "password", "--auth", "scram-sha-256"),
            *("--encoding", "UTF8", "--locale", "C", "--locale-provider", "icu", "--icu-locale", "en-US"),
        )
        with (self.data / "postgresql.conf").open("a") as file:
            file.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
            # The tests kill processes, not the machine, so its cache is as good as its disk.
            file.write(f"fsync = {durable}\nmax_connections = 150\n")

    def start(self):
        self._run("pg_ctl", "start", "--log", "log", "--timeout", "300")

    def stop(self, mode="immediate"):
        """By default as in a crash: it writes nothing more, and recovers from its log when it starts."""
        self._run("pg_ctl", "stop", "--mode", mode, "--timeout", "300")

    def sql(self, statement):
        return sql(self.url, statement)

    def dump(self):
        return subprocess.run([self._programs / "pg_dump", self.url], capture_output=True, check=True).stdout

    def new_store(self):
        """The URL of a store that has never been opened."""
        return f"{self.url}?schema=test_{uuid.uuid4().hex[:12]}"

    def _run(self, program, *arguments):
        command = [self._programs / program, "--pgdata", self.data, *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **ACCOUNT)
        log = self.folder / "log"
        assert done.returncode == 0, done.stderr + (log.read_text()[-2000:] if log.exists() else "")


def sql(url, statement):
    """Runs a statement in the store at this URL, as another program would."""
    import psycopg

    address, _, schema = url.partition("?schema=")
    with psycopg.connect(address, autocommit=True) as other:
        other.execute(f"SET search_path = {schema or 'hitherto'}")
        cursor = other.execute(statement)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def round_trips():
    """Yields a list that grows each time that a store sends statements and waits for their answer."""
    from hitherto.graph.stores.postgres.wire import Wire

    trips = []

    def counted(method):
        return lambda wire, sent, *options: trips.append(sent) or method(wire, sent, *options)

    with pytest.MonkeyPatch.context() as patch:
        for name in ("exchange", "script"):
            patch.setattr(Wire, name, counted(getattr(Wire, name)))
        yield trips


@contextmanager
def server_folder():
    with tempfile.TemporaryDirectory(prefix="hitherto-postgres-") as name:
        if ACCOUNT:
            shutil.chown(name, ACCOUNT["user"])
        yield Path(name)


@contextmanager
def postgres_server(durable=False):
    with server_folder() as folder:
        server = Server(folder)
        server.create(durable)
        server.start()
        try:
            yield server
        finally:
            if (server.data / "postmaster.pid").exists():
                server.stop()


@contextmanager
def pgbouncer(server):
    """The URL of a PgBouncer that passes every client's transactions through one session of the server."""
    need(program := find_program("pgbouncer"), "needs PgBouncer: run .ci/postgres")
    [port] = free_ports(1)
    with server_folder() as folder:
        (folder / "users").write_text(f'"{USER}" "{PASSWORD}"\n')
        (folder / "ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={server.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        with subprocess.Popen([program, "ini"], cwd=folder, stderr=subprocess.PIPE, **ACCOUNT) as process:
            try:
                assert any(b"process up" in line for line in process.stderr), "PgBouncer did not start"
                yield server.url.replace(f":{server.port}/", f":{port}/")
            finally:
                process.kill()


@pytest.fixture(scope="session")
def postgres():
    need_postgres()
    with postgres_server() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    """Of an empty store. Emptying one is much quicker than making one."""
    yield postgres.url
    with closing(open_store(read_settings(store=postgres.url))) as store:
        for graph in store.graphs():
            store.delete_graph(graph.id)
