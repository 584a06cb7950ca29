"""Answers as a real model once did.

A line of the file holds a `story`, the model's `readings` of its episodes, and the `choices` that it made.
They are matched by the episodes' and options' texts, so they outlive a change to the instructions.
"""

import json

from support.scripted_llm import error


def read_kept(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def texts_of(episode_lines):
    return [line.get("text", line.get("record")) for line in episode_lines]


def subject_of(question_line):
    return list(question_line.values())[1].split(" Source: ")[0]


def replayer(kept):
    """A script for `ScriptedLlm`. An option that the model never chose is not chosen."""

    choices = [(about.split(" Source: ")[0], option) for about, option in kept["choices"]]

    def script(request):
        if request.questions:
            return {
                str(line["question"]): [
                    int(n) for n, text in line["options"].items() if (subject_of(line), text) in choices
                ]
                for line in request.questions
            }
        if not request.episodes:  # a summary
            return {"sentences": []}
        same = [each["reply"] for each in kept["readings"] if each["episodes"] == texts_of(request.episodes)]
        return same[-1] if same else error(400, "no reply was kept for these episodes")

    return script
