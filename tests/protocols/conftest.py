import json
import os
import subprocess
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server on loopback, with a project `shop` that has two memories and a session."""
    home = tmp_path_factory.mktemp("home")
    env = {"HOME": str(home), "LOREBOOK_EMBEDDING_MODEL": "none"}
    lorebook = [os.environ["BINARY"], "--json"]

    def run(*arguments):
        return json.loads(subprocess.check_output([*lorebook, *arguments], env=env, cwd=home))

    run("project", "create", "shop")
    run("remember", "Use tabs", "--name", "rule", "--project", "shop")
    run("remember", "The build host is heron", "--description", "Hosts", "--project", "shop")
    run("context", "--session", "first", "--project", "shop")
    token = run("token", "create", "checks", "--role", "admin")["token"]
    with (
        (home / "log").open("w") as log,
        subprocess.Popen([*lorebook, "serve", "--port", "0"], env=env, stdout=subprocess.PIPE, stderr=log) as child,
    ):
        try:
            yield SimpleNamespace(url=json.loads(child.stdout.readline())["url"], token=token, home=home)
        finally:
            child.terminate()
