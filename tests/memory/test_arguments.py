"""The named arguments of the public methods must keep up with the request models and the settings."""

import inspect
from typing import get_args

import pytest

from hitherto import ConfigurationError, Graph, Memory, Thread
from hitherto.auth.audit import AuditQuery
from hitherto.schemas import requests
from hitherto.schemas.arguments import UNSET
from hitherto.settings import SettingArguments, Settings


@pytest.mark.parametrize(
    ("method", "model"),
    [
        (Graph.add, requests.NewEpisode),
        (Graph.search, requests.Search),
        (Graph.context, requests.ContextQuery),
        (Graph.correct, requests.Correction),
        (Thread.context, requests.ContextOptions),
        (Memory.audit, AuditQuery),
    ],
)
def test_a_method_names_every_field_of_its_request_with_the_same_default(method, model):
    parameters = inspect.signature(method).parameters
    shared = get_args(parameters["options"].annotation)[0].__annotations__ if "options" in parameters else {}
    assert shared.keys() <= model.model_fields.keys() <= parameters.keys() | shared.keys()
    for name, field in model.model_fields.items():
        if (
            name not in shared
            and not field.is_required()
            and (default := parameters[name].default) is not UNSET
        ):
            assert ([] if default == () else default) == field.get_default(call_default_factory=True), name


def test_memory_names_every_setting():
    named = inspect.signature(Memory).parameters.keys()
    assert SettingArguments.__annotations__.keys() == Settings.model_fields.keys() - named


@pytest.mark.parametrize("arguments", [{"wokers": 2}, {"workers": -1}, {"extractor": "mine"}])
def test_a_bad_setting_is_a_configuration_error(tmp_path, arguments):
    with pytest.raises(ConfigurationError, match=f"^setting {next(iter(arguments))}"):
        Memory(tmp_path, **arguments)
