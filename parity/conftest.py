"""Where R's answers come from: the recordings, or R itself with --live or --record."""

import json
from collections import Counter
from pathlib import Path

import pytest

from pyfable.verify import bridge

RECORDINGS = Path(__file__).parent / "recordings"
# In no package registry, so a live run replays them unless they are installed.
OPTIONAL_PACKAGES = {"smooth", "tsutils", "greybox", "seasonal"}
SOURCES = pytest.StashKey[Counter]()


class Answers:
    def __init__(self, config):
        self.record = config.getoption("--record")
        self.live = self.record or config.getoption("--live")
        self.sources = config.stash.setdefault(SOURCES, Counter())
        self.recordings = {}

    def of(self, topic, case, inputs):
        recording = self.recording(topic)
        optional = OPTIONAL_PACKAGES.intersection(case.packages)
        live = self.live and all(map(bridge.is_installed, optional))
        self.sources["asked of R" if live else "replayed from recordings", topic] += 1
        if live:
            answer = bridge.run_r(case.r, inputs, case.packages)
            if self.record:
                recording[case.name] = {"for": case.fingerprint(inputs), "answer": answer}
            return answer
        if recording.get(case.name, {}).get("for") != case.fingerprint(inputs):
            pytest.fail(f"{case.name} has no current recording: run `pytest parity --record`.")
        return recording[case.name]["answer"]

    def recording(self, topic):
        if topic not in self.recordings:
            file = RECORDINGS / f"{topic}.json"
            self.recordings[topic] = json.loads(file.read_text("utf-8")) if file.exists() else {}
        return self.recordings[topic]

    def save(self, topics):
        for topic, recording in self.recordings.items():
            lines = [
                f"{json.dumps(case.name)}:{json.dumps(recording[case.name], separators=(',', ':'))}"
                for case in topics[topic]
                if case.name in recording
            ]
            (RECORDINGS / f"{topic}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


@pytest.fixture(scope="module")
def answers(request):
    answers = Answers(request.config)
    yield answers
    if answers.record:
        answers.save(request.module.TOPICS)


def pytest_terminal_summary(terminalreporter, config):
    sources = config.stash.get(SOURCES, Counter())
    for source in sorted({source for source, _ in sources}):
        counts = [f"{topic} {n}" for (kind, topic), n in sources.items() if kind == source]
        terminalreporter.write_line(f"Parity cases {source}: {', '.join(counts)}")
