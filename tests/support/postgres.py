"""A real PostgreSQL server on loopback."""

import glob
import os
import shutil
import subprocess
import tempfile
import uuid

from tests.support.needs import free_port, need


class Server:
    def __enter__(self):
        found = [*sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"), reverse=True), shutil.which("initdb")]
        self._bin = os.path.dirname(need(found[0], "a PostgreSQL server (`initdb`)"))
        self._folder, self._port = tempfile.mkdtemp(prefix="postgres-"), free_port()
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "auditor", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def _run(self, name, *arguments):
        command = [os.path.join(self._bin, name), "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k '' -c fsync=off -c timezone=Asia/Kolkata"
        self._run("pg_ctl", "start", "-w", "-l", f"{self._folder}/log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "fast")

    def new_database(self, encoding="UTF8"):
        import psycopg

        name, server = f"test_{uuid.uuid4().hex}", f"postgresql://auditor:s3cr%25et@127.0.0.1:{self._port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
        return f"{server}/{name}"

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)
