from support.graphs import exported
from support.scripted_llm import claim, reader


def test_relations_and_types_that_a_deleted_episode_alone_taught_are_forgotten(graph, llm):
    llm.script = reader(
        claim("paroled", "Edda", "is paroled from", "Holm", object_type="penitentiary"),
        claim("employed", "Edda", "employed by", "Fennick", object_type="bakery"),
        claim("skipper", "Edda", "skippers", "Tern", object_type="vessel"),
    )
    ids = [
        graph.add(text, speaker="Edda") for text in ("I am paroled from Holm.", "I am employed by Fennick.")
    ]
    graph.add("I skipper Tern.", speaker="Edda")
    words = ("paroled", "penitentiary", "employed", "skippers", "vessel")
    assert all(word in str(exported(graph, "note", "decision")) for word in words)
    for id in ids:
        graph.delete_episode(id)
    assert [word for word in words if word in str(exported(graph))] == ["skippers", "vessel"]


def test_a_name_that_is_deleted_while_the_model_reads_does_not_come_back(graph, llm):
    read = reader(
        claim("paroled", "Edda", "is paroled from", "Holm", object_type="penitentiary"),
        claim("skipper", "Edda", "skippers", "Tern", object_type="vessel"),
    )
    llm.script = read
    doomed = [graph.add("I am paroled from Holm.", speaker="Edda")]

    def delete_then_read(request):
        while doomed:
            graph.delete_episode(doomed.pop(), wait=False)
        return read(request)

    llm.script = delete_then_read
    graph.add("I skipper Tern.", speaker="Edda", thread="boats")
    words = ("paroled", "penitentiary", "skippers")
    assert [word for word in words if word in str(exported(graph))] == ["skippers"]
