"""A short run through the explorer in a second browser."""

import pytest

from support.explorer import converse, plain_memory
from support.firefox import firefox
from support.server import serving

pytestmark = pytest.mark.full

TRUE = ".bar[data-stands=true]"


def test_reading_correcting_and_going_back(tmp_path, tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("profile")) as tab, serving(memory := plain_memory(tmp_path)) as url:
        mia = memory.graph("mia")
        mia.add("Mia | lives in | Leeds | single", at="2025-01-10")
        mia.add("Mia | lives in | York | single", at="2025-03-20")
        converse(memory.graph("friends"), turns=60)

        tab.go(f"{url}/#mia")
        tab.expect(TRUE, ["York"])
        assert tab.evaluate("document.getElementById('canvas')._cyreg.cy.nodes().length") == 3
        tab.click("#as-of [type=text]")
        tab.type("1 Feb 2025\n")
        tab.expect(TRUE, ["Leeds"])

        tab.click(".bar", "Leeds")
        tab.click("#fact button", "Correct")
        tab.click("dialog [name=object]")
        tab.type(" North\n")
        tab.expect(TRUE, ["Leeds North"])
        assert [fact.object for fact in mia.facts(as_of="2025-02-01")] == ["Leeds North"]

        tab.go(f"{url}/#friends/?view=table&words=number%2059")
        tab.expect("#range", ["1 fact"])
        tab.click("#view-drawing")
        tab.expect(".entity-card .name", ["Wren", "Idris"])
        tab.send("browsingContext.traverseHistory", context=tab.context, delta=-2)
        tab.expect(TRUE, ["Leeds North"])
        assert tab.errors == []
