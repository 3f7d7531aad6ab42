import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import django
from django.core.management import call_command


def main():
    parser = argparse.ArgumentParser(description="Measures the model at HEADWATER_MODEL_URL, in a store of its own.")
    parser.add_argument("--only", choices=["gaps", "questions"])
    parser.add_argument("--gaps", type=Path, help="a file of jobs with gaps, in place of the held-out ones")
    parser.add_argument("--record", action="store_true", help="keep the answers on gaps beside their file")
    parser.add_argument("--replay", action="store_true", help="measure the gaps with those answers, and no model")
    options = parser.parse_args()
    only = options.only
    sys.stdout.reconfigure(line_buffering=True)
    for name in ("HEADWATER_DATABASE_URL", "HEADWATER_NEO4J_URL"):
        os.environ.pop(name, None)
    os.environ.setdefault("HEADWATER_MODEL_SECONDS", "900")
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HEADWATER_HOME=home, DJANGO_SETTINGS_MODULE="appliance.settings")
        django.setup()
        from appliance import example
        from lineage.assistant import client
        from tests.assistant.evaluation import gaps, questions

        file = options.gaps or gaps.HELD_OUT
        if options.replay:
            call_command("migrate", verbosity=0)
            return gaps.report(gaps.load(file), gaps.replaying(file))
        try:
            model = client.served_model() if client.is_configured() else sys.exit("Set HEADWATER_MODEL_URL.")
        except client.ModelError as error:
            sys.exit(str(error))
        print(f"Model: {model.name}, with a context of {model.context:,} tokens")
        call_command("migrate", verbosity=0)
        started = time.monotonic()
        if only != "gaps":
            example.load()
            questions.report(questions.measure())
        if only != "questions":
            gaps.report(gaps.load(file), gaps.recording(model, file) if options.record else gaps.asking(model))
        print(f"\nIt took {time.monotonic() - started:.0f} s.")


main()
