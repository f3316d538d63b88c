"""Run by scripts/check-real-model: a real model answers a real server's sampling request."""

import contextlib
import urllib.request

from tests.support.servers import everything, free_port, installed, listening
from tests.support.waiting import until


async def test_smollm2_answers_server_everything(start):
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def loaded():
        with contextlib.suppress(OSError), urllib.request.urlopen(f"{url}/health"):
            return True

    command = ["llama-server", "-m", installed("model", "smollm2.gguf"), "--offline", "--temp", "0"]
    with listening([*command, "--host", "127.0.0.1", "--port", str(port)], port):
        until(loaded)
        model = {"base_url": f"{url}/v1", "model": "smollm2"}
        panel = await start(
            {"all": everything(sampling={"timeout": 100})}, mcp={"desktop": {"model": model}}
        )
        answer = await panel.text(
            "all", "trigger-sampling-request", prompt="What is the capital of France?", maxTokens=40
        )
    print(answer)
    assert "Paris" in answer
    assert (await panel.server("all")).sampling.tokens > 0
