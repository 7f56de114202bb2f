import os
import subprocess
from pathlib import Path

# All of its checks but `positive_data_acceptance`: a request can fit the schema and still break a rule, such as a
# name that is taken.
CHECKS = ["--checks", "all", "--exclude-checks", "positive_data_acceptance"]


def test_no_request_gets_a_server_error_or_an_answer_that_the_document_does_not_describe(server):
    command = ["schemathesis", "run", f"{server.url}/openapi.json", "--header", f"Authorization: Bearer {server.token}"]
    command += [*CHECKS, "--phases", "coverage,fuzzing", "--max-examples", os.environ["EXAMPLES"], "--seed", "1"]
    env = os.environ | {"SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("real_names.py")), "HOME": str(server.home)}
    done = subprocess.run(
        [*command, "--no-shrink"], check=False, env=env, cwd=server.home, capture_output=True, text=True
    )
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert '"route":"edit","status":200' in (server.home / "log").read_text()
