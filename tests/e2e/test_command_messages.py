"""What a user of `fpab measure` is told names only what they have: its options, and no suite's keys."""

import json
import re

import pytest
from conftest import flat, matching

# These need a key, or another command, that no derived suite has.
NEVER_IN_MEASURE = {
    "setup-failed", "inputs-differ", "training-missed", "time-in-exempt", "server-killed",
    "outputs-unchecked", "too-few-runs",
}
# Options of other programs, which the sentences name as such.
FOREIGN = {"--gc-sections", "--append", "--table"}
UNLISTED = {"--only", "--shard", "--ref", "--precision-of"}


def listed_options(box, command):
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", box.fpab(command, "--help").stdout, re.M))


def entries(box, topic):
    return set(re.findall(r"^  ([\w-]+)  *\S", box.fpab("help", topic).stdout, re.M))


def keys_named(box, sentences):
    """The sentences that speak of a suite, or that quote one of its keys or variables."""
    pattern = rf"'({'|'.join(entries(box, 'suite'))})(:[^']*)?'|\bsuite\b|\$(BUILD|PREFIX|SUITE|CC)|'s env\b"
    return {code for code, text in sentences.items() if re.search(pattern, text)}


def refused_options(box, texts, command):
    """An option is meant for `command`, unless it stands in the quoted line of another."""
    known = {}
    refused = set()
    for text in texts:
        lines = re.findall(r"'fpab (\w+)([^']*)'", text)
        for name, words in [*lines, (command, re.sub(r"'fpab \w+[^']*'", "", text))]:
            if name not in known:
                known[name] = listed_options(box, name)
            named = set(re.findall(r"(?<![\w-])--[a-z][\w-]*", words))
            refused |= {(name, option) for option in named - known[name] - FOREIGN}
    return refused


def sentences_of_every_code(fake, by_measure):
    """Stores each code as a warning, with every detail, and reads its sentence from the report."""
    fake.suite()
    fake.run()
    source = "".join(path.read_text() for path in matching("analysis/wording/*.[ch]"))
    details = {name: "X" for name in re.findall(r"\{([a-z_]+)\}", source)}
    details["key"] = "check_output"
    codes = entries(fake, "codes")
    notes = [{"code": code, "details": details} for code in sorted(codes)]
    fake.edit("study/study.json", lambda study: study["plan"].update(by_measure=by_measure))
    fake.edit("study/targets/pkg/target.json",
              lambda target: target["workloads"][0].update(warnings_note=notes))
    report = fake.report()
    sentences = dict.fromkeys(codes, "")
    for note in report["notes"]:
        sentences[note["code"]] += note["text"] + "\n"
    assert all(sentences.values())
    warnings = report["targets"][0]["workloads"][0]["warnings"]
    assert set(warnings) <= {note["text"] for note in report["notes"]}
    return sentences


def test_no_sentence_sends_the_user_of_measure_to_a_key_or_a_refused_option(fake):
    sentences = sentences_of_every_code(fake, by_measure=True)
    assert NEVER_IN_MEASURE <= set(sentences)
    met = {code: text for code, text in sentences.items() if code not in NEVER_IN_MEASURE}
    assert keys_named(fake, met) == set()
    assert refused_options(fake, met.values(), "measure") == set()


def test_the_author_of_a_suite_is_still_given_its_keys(fake):
    sentences = sentences_of_every_code(fake, by_measure=False)
    assert {"outputs-differ", "hidden-by-waiting", "never-idle"} <= keys_named(fake, sentences)
    assert refused_options(fake, sentences.values(), "run") == {
        ("run", "--network"),  # offered for 'fpab measure' by name, beside the key
        ("run", "--check-output"),  # only `fpab compare` gives that code
    }


def test_the_messages_of_measure_itself_name_only_its_options(fake):
    texts = {}
    for path in matching("harness/survey/*.c",
                         "harness/cli/measure.c", "harness/cli/answer.c"):
        code = re.sub(r"/\*.*?\*/|#include.*?\n", "", path.read_text(), flags=re.S)
        for number, parts in enumerate(re.findall(r'(?:"(?:[^"\\\n]|\\.)*"\s*)+', code)):
            text = "".join(re.findall(r'"((?:[^"\\]|\\.)*)"', parts))
            if " " in text:
                texts[f"{path.name}:{number}"] = text
    assert any("--server" in text for text in texts.values())
    assert refused_options(fake, texts.values(), "measure") == set()
    keys = "|".join(entries(fake, "suite"))
    assert [text for text in texts.values() if re.search(rf"'({keys})(:[^']*)?'", text)] == []


@pytest.mark.parametrize("workload,remedy", [
    ("prog differs=1", "--ignore-output"),
    ("prog timed", "a fixed amount of work"),
    ("prog naps=30", "--metric wall_time"),
])
def test_later_reports_and_decisions_give_the_remedy_of_measure(fake, workload, remedy):
    fake.workload(workload)
    fake.start("run", "suite.yaml", "-o", "study", *fake.quick).communicate()
    fake.edit("study/study.json", lambda study: study["plan"].update(by_measure=True))
    said = {f"{command} {form}": flat(fake.start(command, "study", "--format", form).communicate()[0])
            for command, form in [("report", "text"), ("report", "md"), ("report", "junit"),
                                  ("decide", "text")]}
    assert remedy in said["report text"]
    assert remedy in json.dumps(fake.report()["notes"])
    assert "check_output" not in " ".join(said.values())
    assert [text for text in said.values() if re.search(r"'(metric|report|ready)\b", text)] == []


def test_the_help_lists_only_what_applies(fake):
    options = listed_options(fake, "measure")
    assert {"--name", "--server", "--ready", "--policy", "--resume"} <= options
    assert options.isdisjoint(UNLISTED)
    assert UNLISTED <= listed_options(fake, "run")
    text = flat(fake.fpab("measure", "--help").stdout)
    assert re.findall(r"\b(?:suites|targets?|workloads?|pgo|shards?)\b", text) == []
    assert "--shard" not in fake.fpab("measure", "--shar", "1/2", "--", "true", status=2).stderr
