import os

import pytest

from tests.companion.support.deployment import deployed
from tests.support.servers import serving

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.mark.skipif("TRANSFORMERS_PROGRAM" not in os.environ, reason="Run `nox -s real_model`.")
def test_one_turn_against_a_real_model(new_database, tmp_path):
    program = [os.environ["TRANSFORMERS_PROGRAM"]]
    arguments = ["serve", MODEL, "--host", "127.0.0.1", "--dtype", "float32", "--default-seed", "1"]
    with serving(tmp_path, *arguments, program=program) as provider:
        model = {"model_url": str(provider.base_url.join("/v1")), "model": MODEL}
        with deployed(database_url=new_database(), **model) as server:
            session = server.user().session()
            with session.streaming("What is the capital of France?") as frames:
                *deltas, done = (frame["data"] for frame in frames)
            print(f"{len(deltas)} deltas, then {done}")

            assert "Paris" in done["text"]
            assert "".join(delta["text"] for delta in deltas) == done["text"]
            assert done["usage"]["completionTokens"] > 0
            assert session.events() == [done["envelope"]]
