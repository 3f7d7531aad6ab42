"""What the Spline agent posted for agents/job and agents/awkward.py, and its plans for the conformance cases.

agents/record_job.py and agents/record_cases.py make the two files.
"""

import json
import lzma
import time
from pathlib import Path

BUNDLE = Path(__file__).parent.parent / "agents" / "job"
ACCOUNT, REGION = "111122223333", "eu-west-1"
WRITES_OF_THE_JOB = 5


def posted():
    """Each plan with its event, as if the last had been a minute ago."""
    lines = lzma.decompress(Path(__file__).with_name("posted.jsonl.xz").read_bytes()).splitlines()
    plans, events = [json.loads(line) for line in lines[::2]], [json.loads(line)[0] for line in lines[1::2]]
    shift = int(time.time() - 60) * 1000 - events[-1]["timestamp"]
    return [
        (plan, event | {"timestamp": event["timestamp"] + shift}) for plan, event in zip(plans, events, strict=True)
    ]


def written_to(name):
    return next(pair for pair in posted() if pair[0]["operations"]["write"]["outputSource"].endswith(f"/{name}"))


def cases():
    return json.loads(lzma.decompress(Path(__file__).with_name("cases.json.xz").read_bytes()))
