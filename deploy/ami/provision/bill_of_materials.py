"""Prints what is installed, with its licences, as CycloneDX. Its argument lists what no package manager knows."""

import csv
import hashlib
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from importlib.metadata import distributions, version
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

Component = dict[str, object]
NEO4J = Path("/opt/neo4j")


def component(name: str, version: str, licences: Iterable[str], *, text: object = "", **more: object) -> Component:
    """Where the metadata names no licence, the entry says where its `text` is."""
    names = sorted({" ".join(licence.split()) for licence in licences} - {"", "UNKNOWN"}) or [f"See {text}"]
    listed = [{"license": {"name": name}} for name in names]
    return {"type": "library", "name": name, "version": version, "licenses": listed, **more}


def sha256(digest: str) -> list[dict[str, str]]:
    return [{"alg": "SHA-256", "content": digest}]


def debian() -> Iterator[Component]:
    fields = "${db:Status-Status} ${Package} ${Version} ${Architecture} ${source:Package}\n"
    for line in subprocess.check_output(["dpkg-query", "--show", "--showformat", fields], text=True).splitlines():
        status, name, release, architecture, source = line.split(" ")
        if status == "installed":
            file = Path("/usr/share/doc", name, "copyright")
            text = file.read_text(errors="replace") if file.exists() else ""
            named = re.findall(r"^License: *(.+)", text, re.MULTILINE)
            named = named or re.findall(r"/common-licenses/([\w.-]*\w)", text)
            purl = f"pkg:deb/debian/{name}@{quote(release)}?arch={architecture}&distro=debian-13&upstream={source}"
            yield component(name, release, named, text=file.parent, purl=purl)


def python(environment: str) -> Iterator[Component]:
    for site in Path(environment).glob("lib/*/site-packages"):
        for package in distributions(path=[str(site)]):
            about = package.metadata
            classified = [line.split(" :: ")[-1] for line in about.get_all("Classifier", []) if line[:8] == "License "]
            short = [line for line in about.get_all("License", []) if len(line) < 100]
            name = re.sub(r"[-_.]+", "-", package.name).lower()
            yield component(
                name,
                package.version,
                about.get_all("License-Expression") or classified or short,
                text=site / f"{name.replace('-', '_')}-{package.version}.dist-info",
                purl=f"pkg:pypi/{name}@{quote(package.version)}",
                properties=[{"name": "environment", "value": environment}],
            )


def maven() -> Iterator[Component]:
    for pom in sorted((NEO4J / "poms").rglob("*.pom")):
        *group, name, release = pom.parent.relative_to(NEO4J / "poms").parts
        for jar in sorted((NEO4J / "lib").glob(f"{pom.stem}*.jar")):
            classifier = jar.stem.removeprefix(pom.stem).lstrip("-")
            yield component(
                name,
                release,
                licences_of(pom),
                text=NEO4J / "LICENSES.txt",
                purl=f"pkg:maven/{'.'.join(group)}/{name}@{release}{classifier and f'?classifier={classifier}'}",
                hashes=sha256(hashlib.sha256(jar.read_bytes()).hexdigest()),
            )


def licences_of(pom: Path) -> list[str]:
    """Its own, or those that it inherits."""
    project = ElementTree.parse(pom).getroot()
    own = [name.text or "" for name in project.findall("{*}licenses/{*}license/{*}name")]
    if own or (parent := project.find("{*}parent")) is None:
        return own
    group, name, release = (parent.findtext(f"{{*}}{key}", "") for key in ("groupId", "artifactId", "version"))
    return licences_of(NEO4J.joinpath("poms", *group.split("."), name, release, f"{name}-{release}.pom"))


def others(listing: Path) -> Iterator[Component]:
    for kind, name, release, licence, digest in csv.reader(listing.read_text().splitlines(), delimiter="\t"):
        yield component(name, release, [licence], type=kind, hashes=sha256(digest))


if __name__ == "__main__":
    found = [*debian(), *python("/opt/headwater"), *python("/opt/vllm"), *maven(), *others(Path(sys.argv[1]))]
    image = {"type": "application", "name": "headwater", "version": version("headwater")}
    bill = {"bomFormat": "CycloneDX", "specVersion": "1.6", "metadata": {"component": image}, "components": found}
    print(json.dumps(bill, indent=1))
