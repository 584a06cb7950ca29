"""A real language model's server is stopped and started again, while the explorer watches the queue."""

from urllib.parse import urlsplit

import pytest

from hitherto import Memory
from hitherto.ingest.extractors.llm.extractor import LlmExtractor
from hitherto.models.llm import LanguageSettings, make_language_model
from support import llama
from support.explorer import button, tab
from support.fakes import WordEmbedder
from support.needs import need
from support.server import serving

pytestmark = pytest.mark.full

READING_SECONDS = 600


def test_a_message_waits_out_an_outage_and_is_read_once_the_model_is_back(tmp_path, visit, expect):
    need(llama.SERVER.exists() and llama.MODEL.exists(), "llama.cpp is not installed: run .ci/llama")

    with llama.llama_server() as address:
        settings = LanguageSettings(
            llm_url=address, llm_model="smol", llm_retries=0, llm_timeout=READING_SECONDS
        )
        model = make_language_model(settings)
        assert model.complete(
            "Greet.", "Edda", max_tokens=1
        ).prompt_tokens  # the client now holds a connection
    memory = Memory(tmp_path, embedder=WordEmbedder(), extractor=LlmExtractor(model, WordEmbedder()))
    graph = memory.graph("edda")
    graph.update({})

    with serving(memory) as url:
        page = visit(url, "edda")
        tab(page, "Episodes").get_by_label("Message").fill("I live in Varnmouth.")
        page.get_by_label("Speaker").fill("Edda")
        page.locator("#add").get_by_label("Said on").fill("2024-03-01 10:00")
        button(page, "Add message").click()
        expect(page.locator("#episode-list")).to_contain_text("I live in Varnmouth.")
        queue = tab(page, "Queue")
        expect(queue).to_contain_text("Reading was held up")
        expect(button(page, "1 waiting")).to_be_visible()
        assert graph.status().failed == 0

        with llama.llama_server(port=urlsplit(address).port):
            expect(queue).to_contain_text("Every episode has been read.", timeout=1000 * READING_SECONDS)
        expect(queue).not_to_contain_text("held up")
        expect(page.locator("#backlog")).to_be_hidden()
        status = graph.status()
        assert (status.episodes, status.pending, status.failed) == (1, 0, 0)
        assert status.usage["prompt_tokens"] > 500
