"""The front of the language model's application. Importing this needs vLLM."""

from ray.serve.llm.ingress import OpenAiIngress

from hitherto.serve.ray.model_key import KeyCheck


class GatedIngress(OpenAiIngress):  # type: ignore[misc]
    def __serve_build_asgi_app__(self) -> KeyCheck:
        return KeyCheck(self.app)
