#!/bin/bash
# Installs Neo4j Community unmodified, with the licence, notices and source that the GPL asks for.
# shellcheck source=deploy/ami/provision/common.sh
source "$(dirname "$0")/common.sh"

rm -rf /opt/neo4j
mkdir -p /opt/neo4j/{lib,poms}
(cd neo4j/repository && find . -name '*.jar' -exec cp -t /opt/neo4j/lib {} +)
(cd neo4j/repository && find . -name '*.pom' -exec cp --parents -t /opt/neo4j/poms {} +)
cp -R neo4j/source /opt/neo4j

cd /opt/neo4j/lib
sha256sum -- * | diff "$stage/neo4j.sha256" - || {
    echo "Neo4j's files are not those in deploy/ami/neo4j.sha256." >&2
    exit 1
}
shopt -s globstar
for pom in ../poms/org/neo4j/**/*/*.pom; do
    name=$(basename "$pom" .pom)
    [[ ! -e $name.jar || -s ../source/$name-sources.jar ]] || {
        echo "The source of $name is missing, so it may not be distributed." >&2
        exit 1
    }
done

unpacked=$(mktemp --directory)
python3.13 -m zipfile --extract neo4j-[0-9]*.jar "$unpacked"
install -m 0644 -t /opt/neo4j "$unpacked"/META-INF/{LICENSE,LICENSES,NOTICE}.txt
rm -r "$unpacked"
