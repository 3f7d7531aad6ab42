"""Builds the job parameters that make a Glue job's Spark report to this server."""

import shlex
from dataclasses import dataclass, field
from urllib.parse import urlsplit

OPENLINEAGE_VERSION = "1.53.0"
TOKEN = "INGEST_TOKEN"
TRUST_STORE = "headwater-trust.jks"
NAMESPACE_HEADER = "Headwater-Namespace"
AGENTS = {"openlineage": "OpenLineage listener", "spline": "Spline agent", "both": "Both"}


@dataclass(frozen=True)
class Runtime:
    spark: str
    scala: str
    java: int
    spline: str
    """The agent's version. There is none for Scala 2.13."""


GLUE = {
    "3.0": Runtime("3.1", "2.12", 8, "2.1.0"),
    "4.0": Runtime("3.3", "2.12", 8, "2.1.0"),
    "5.0": Runtime("3.5", "2.12", 17, "2.2.0"),
    "5.1": Runtime("3.5", "2.12", 17, "2.2.0"),
    "6.0": Runtime("4.1", "2.13", 17, ""),
}


@dataclass(frozen=True)
class Jar:
    group: str
    artifact: str
    version: str

    @property
    def coordinates(self) -> str:
        return f"{self.group}:{self.artifact}:{self.version}"

    @property
    def file(self) -> str:
        return f"{self.artifact}-{self.version}.jar"


@dataclass
class Setup:
    server: str
    """It has no path, not even a slash, which the OpenLineage listener would take for the whole address."""
    agent: str
    glue_version: str
    account: str
    region: str
    folder: str
    own_certificate: bool
    jars: list[Jar] = field(default_factory=list, init=False)
    notes: list[str] = field(default_factory=list, init=False)
    _spark: dict[str, str] = field(default_factory=dict, init=False)
    _java: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        runtime, namespace = GLUE[self.glue_version], f"arn:aws:glue:{self.region}:{self.account}"
        if self.agent != "spline":
            self._add_openlineage(runtime, namespace)
        if self.agent != "openlineage":
            self._add_spline(runtime, namespace)
        if self.own_certificate:
            self._java.append(f"-Djavax.net.ssl.trustStore={TRUST_STORE}")
        if self._java:
            self._spark["spark.driver.extraJavaOptions"] = " ".join(self._java)
        if self.server.startswith("http:"):
            self.notes.append("This address is not HTTPS, so the token would cross the network in the clear.")
        if urlsplit(self.server).hostname in ("localhost", "127.0.0.1", "::1"):
            self.notes.append("Glue cannot reach a loopback address. Set HEADWATER_PUBLIC_URL to one that it can.")

    @property
    def parameters(self) -> dict[str, str]:
        """Glue takes one `--conf`, whose value holds the further ones."""
        return {
            "--conf": " --conf ".join(f"{name}={value}" for name, value in self._spark.items()),
            "--extra-jars": ",".join(f"{self.folder}/{jar.file}" for jar in self.jars),
            "--user-jars-first": "true",
            **({"--extra-files": f"{self.folder}/{TRUST_STORE}"} if self.own_certificate else {}),
        }

    @property
    def commands(self) -> list[str]:
        """The shell commands that put the files named in the parameters into the folder."""
        fetch = [f"mvn -q dependency:copy -Dartifact={jar.coordinates} -DoutputDirectory=." for jar in self.jars]
        files = [*(jar.file for jar in self.jars), *([TRUST_STORE] if self.own_certificate else [])]
        copy = [f"aws s3 cp {file} {self.folder}/" for file in files]
        return [*fetch, *(self._trust() if self.own_certificate else []), *copy]

    def _trust(self) -> list[str]:
        """The store takes the place of Java's own, so it starts as a copy of that, or the job could not reach AWS.

        JKS, unlike PKCS #12, is read without its password.
        """
        address = urlsplit(self.server)
        place = shlex.quote(address.netloc if address.port else f"{address.netloc}:443")
        return [
            'keytool -importkeystore -noprompt -srckeystore "$JAVA_HOME/lib/security/cacerts" -srcstorepass changeit '
            f"-destkeystore {TRUST_STORE} -deststoretype JKS -deststorepass changeit",
            f"keytool -printcert -rfc -sslserver {place} > headwater.pem",
            f"keytool -importcert -alias headwater -file headwater.pem -keystore {TRUST_STORE} -storepass changeit",
        ]

    def _add_openlineage(self, runtime: Runtime, namespace: str) -> None:
        self.jars.append(Jar("io.openlineage", f"openlineage-spark_{runtime.scala}", OPENLINEAGE_VERSION))
        self._spark |= {
            "spark.extraListeners": "io.openlineage.spark.agent.OpenLineageSparkListener",
            "spark.openlineage.transport.type": "http",
            "spark.openlineage.transport.url": self.server,
            "spark.openlineage.transport.compression": "gzip",
            "spark.openlineage.transport.auth.type": "api_key",
            "spark.openlineage.transport.auth.apiKey": TOKEN,
            "spark.openlineage.namespace": namespace,
            "spark.openlineage.columnLineage.datasetLineageEnabled": "true",
            # The listener's own name for the job is snake-cased, and may fit several.
            "spark.openlineage.capturedProperties": "spark.app.name,spark.glue.JOB_NAME,spark.glue.JOB_RUN_ID",
            "spark.glue.accountId": self.account,
        }
        if runtime.java > 8:
            self.notes.append(
                "Leave the job's own switch for lineage events off: it sends them to DataZone. To keep that too, "
                "use the listener's composite transport. This jar takes the place of the older one in Glue."
            )

    def _add_spline(self, runtime: Runtime, namespace: str) -> None:
        bundle = f"spark-{runtime.spark}-spline-agent-bundle_{runtime.scala}"
        self.jars += [
            Jar("za.co.absa.spline.agent.spark", bundle, runtime.spline),
            Jar("org.yaml", "snakeyaml", "1.33"),
        ]
        http = "spark.spline.lineageDispatcher.http"
        self._spark |= {
            "spark.sql.queryExecutionListeners": "za.co.absa.spline.harvester.listener.SplineQueryExecutionListener",
            f"{http}.producer.url": f"{self.server}/producer",
            f"{http}.apiVersion": "1.2",  # in 1.1 the agent keeps quiet about a write that failed
            f"{http}.header.Authorization": f"Bearer {TOKEN}",
            f"{http}.header.{NAMESPACE_HEADER}": namespace,
        }
        if runtime.java > 8:  # the agent closes a stream by reflection, and otherwise stops the session from starting
            self._java.append("--add-opens=java.base/sun.net.www.protocol.jar=ALL-UNNAMED")
        self.notes.append("If the Spline agent cannot reach this server as the job starts, the job runs without it.")
