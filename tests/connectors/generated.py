"""The files that Terraform reads, made from the connectors' declarations. Run this module to write them again."""

import json
import os
import re
from pathlib import Path

import django

ROOT = Path(__file__).parents[2]


def generated_files():
    from lineage.aws.policies import EXPORT_PERMISSIONS, TRUST, statements
    from lineage.ingest.connector import ScanConnector, connectors_of
    from lineage.ingest.registry import connector_classes
    from lineage.models import Source

    connectors = connector_classes(ScanConnector)
    declared = [one for connector in connectors.values() for one in connector.permissions]
    by_default = [one for connector in connectors_of(Source()).values() for one in connector.permissions]
    policy = {
        "trust": [TRUST],
        "always": statements(by_default, "always"),
        **{name: statements(declared, name) for name in ("each_location", "each_iceberg_folder", "each_key")},
        "connectors": {name: statements(one.permissions, "always") for name, one in connectors.items()},
        "export": {kind: statements(needed, "always") for kind, needed in EXPORT_PERMISSIONS.items()},
    }
    endpoints = {name: one.endpoints for name, one in connectors.items()}
    return {
        ROOT / "lineage/aws/policy.json": _readable(policy),
        ROOT / "deploy/terraform/appliance/endpoints.json": _readable(endpoints),
    }


def _readable(value):
    """Indented JSON, with each short list of strings and each condition on one line, as AWS prints policies."""

    def inline(found):
        line = json.dumps(json.loads(found[0]))
        return line if len(line) < 100 else found[0]

    flat = r'\[(?:\s*"[^"]*",?)+\s*\]|(?<="Condition": )\{\s*"\w+": \{(?:"[^"]*"|[^"}])*\}\s*\}'
    return re.sub(flat, inline, json.dumps(value, indent=2)) + "\n"


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    for path, text in generated_files().items():
        path.write_text(text)
