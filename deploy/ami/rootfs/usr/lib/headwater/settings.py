#!/opt/headwater/bin/python
"""Turns the operator's settings into each service's environment.

settings.py role     prints `appliance` or `worker`
settings.py write    fetches the secrets that the settings name, and writes /run/headwater
"""

import ipaddress
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from time import sleep
from urllib.parse import urlsplit

LAUNCH = Path("/etc/headwater/settings.env")
DATA = Path("/var/lib/headwater")
RUN = Path("/run/headwater")
INSTANCE = Path("/run/cloud-init/instance-data.json")
DEVICES = Path("/sys/bus/pci/devices")
WEIGHTS = Path("/opt/model/weights")

NAME = re.compile(r"(HEADWATER|AWS)_[A-Z0-9_]+|(HTTPS?|NO)_PROXY")
REFERENCE = re.compile(r"(secretsmanager|ssm):(arn:[\w-]+:\1:([a-z0-9-]+):\d{12}:\S+)")
SECRET_NAME = re.compile(r".*_(SECRET|KEY|TOKEN|PASSWORD|TLS)|HEADWATER_(RECEIVER|NOTIFY)_.*")
PASSWORD_IN_URL = re.compile(r"://[^/:@]*:[^@]+@|[?&]password=")
ACCESS_KEYS = {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}
NEVER_PROXIED = "localhost,127.0.0.1,169.254.169.254,fd00:ec2::254"
FILES = {"HEADWATER_TLS": "tls.pem", "HEADWATER_TRUSTED_CAS": "trusted-cas.pem"}
RETRY_SECONDS = 15

Settings = dict[str, str]


class Refusal(Exception):
    """The message names the cause, and never a value."""


def read(file: Path) -> Settings:
    settings = {}
    text = file.read_text("utf-8-sig") if file.exists() else ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        name, equals, value = map(str.strip, line.removeprefix("export ").partition("="))
        name = name.upper()
        if not equals or not NAME.fullmatch(name):
            raise Refusal(f"{file}, line {number}: give NAME=value, for a HEADWATER_*, AWS_* or *_PROXY name.")
        if re.search(r"(^|\s)#[^\"']*$", value):
            raise Refusal(f"{file}, line {number}: put a comment on a line of its own, or the value in quotes.")
        if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
            value = value[1:-1]
        if name in ACCESS_KEYS:
            raise Refusal(f"{file} sets {name}. Headwater takes no access keys: attach a role to the instance.")
        if value.startswith(("secretsmanager:", "ssm:")) and not REFERENCE.fullmatch(value):
            raise Refusal(f"{file}: {name} must name its secret by the whole ARN.")
        if value:
            settings[name] = value
    return settings


def launch_settings() -> Settings:
    """They come from user data, which anyone who may describe the instance can read."""
    settings = read(LAUNCH)
    for name, value in settings.items():
        if not REFERENCE.fullmatch(value) and (SECRET_NAME.fullmatch(name) or PASSWORD_IN_URL.search(value)):
            raise Refusal(f"{LAUNCH} holds the secret {name}. Change that secret, and give secretsmanager:ARN here.")
    return settings


def role() -> str:
    chosen = launch_settings().get("HEADWATER_ROLE", "appliance").lower()
    if chosen not in ("appliance", "worker"):
        raise Refusal("HEADWATER_ROLE must be appliance or worker.")
    return chosen


def with_secrets(settings: Settings) -> Settings:
    references = {name: found for name, value in settings.items() if (found := REFERENCE.fullmatch(value))}
    os.environ.update({name: value for name, value in settings.items() if name not in references})
    return settings | {name: fetch(name, *reference.groups()) for name, reference in references.items()}


def fetch(name: str, service: str, arn: str, region: str) -> str:
    """Waits, since a role, its policy or an endpoint may be made after the instance."""
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    config = Config(connect_timeout=5, read_timeout=15, retries={"total_max_attempts": 1})
    while True:
        try:
            client = boto3.Session().client(service, region_name=region, config=config)
            if service == "ssm":
                return client.get_parameter(Name=arn, WithDecryption=True)["Parameter"]["Value"].strip()
            return client.get_secret_value(SecretId=arn)["SecretString"].strip()
        except KeyError:
            raise Refusal(f"The secret of {name} is binary. Store it as text.") from None
        except (BotoCoreError, ClientError) as error:
            cause = error.response["Error"]["Code"] if isinstance(error, ClientError) else type(error).__name__
            print(f"Waiting for {name}, which the instance's role must read from {arn}: {cause}.", flush=True)
            sleep(RETRY_SECONDS)


def has_gpu() -> bool:
    return any(
        (device / "vendor").read_text().strip() == "0x10de" and (device / "class").read_text().startswith("0x03")
        for device in DEVICES.glob("*")
    )


def own_names() -> list[str]:
    """The private address first."""
    addresses = subprocess.run(["hostname", "--all-ip-addresses"], capture_output=True, text=True).stdout.split()
    known = json.loads(INSTANCE.read_text()).get("ds", {}).get("meta-data", {}) if INSTANCE.exists() else {}
    given = " ".join(known.get(key, "") for key in ("local-hostname", "public-hostname", "public-ipv4")).split()
    return [*(address for address in addresses if ":" not in address), "localhost", socket.gethostname(), *given]


def secret(name: str) -> str:
    return (DATA / "secrets" / name).read_text().strip()


def plan(given: Settings) -> tuple[Settings, list[str]]:
    """The application's environment, and the parts that run here. A part whose address is given runs elsewhere."""
    defaults = {"HEADWATER_WORKERS": "4", "HEADWATER_SECRET_KEY": secret("secret-key")}
    fixed = {
        "HEADWATER_HOME": f"{DATA}/home",
        "HEADWATER_IMAGE": version("headwater"),
        "LANG": "C.UTF-8",
    }
    if role() == "worker":
        if "HEADWATER_DATABASE_URL" not in given:
            raise Refusal("A worker host needs HEADWATER_DATABASE_URL.")
        return defaults | given | fixed | {"WORKER_OPTIONS": "--tasks-only"}, []

    parts, names = ["web"], own_names()
    if "HEADWATER_DATABASE_URL" not in given:
        parts.append("postgresql")
        defaults["HEADWATER_DATABASE_URL"] = "postgresql://headwater@%2Frun%2Fpostgresql/headwater"
    if "HEADWATER_NEO4J_URL" not in given:
        parts.append("neo4j")
        defaults["HEADWATER_NEO4J_URL"] = f"bolt://neo4j:{secret('neo4j-password')}@127.0.0.1:7687"
    if "HEADWATER_MODEL_URL" not in given:
        if has_gpu() and WEIGHTS.exists():
            parts.append("model")
            fixed |= {"HEADWATER_MODEL_URL": "http://127.0.0.1:18000/v1", "HEADWATER_MODEL_KEY": secret("model-key")}
        else:
            print(f"The model is off: there {'are no weights' if has_gpu() else 'is no GPU'}. All else works.")
    public = given.get("HEADWATER_PUBLIC_URL", f"https://{names[0]}")
    if not re.fullmatch(r"https://[A-Za-z0-9][A-Za-z0-9.-]*(:\d+)?/?", public, re.IGNORECASE):
        raise Refusal("HEADWATER_PUBLIC_URL must be https:// and a host, with no path.")
    hosts = [urlsplit(public).hostname, *names, *given.get("HEADWATER_HOSTS", "").replace(",", " ").split()]
    defaults["HEADWATER_WEB_PROCESSES"] = "4"
    fixed |= {
        "HEADWATER_PUBLIC_URL": public.lower(),
        "HEADWATER_HOSTS": ",".join(dict.fromkeys(hosts)),
        "HEADWATER_CERTIFICATE": f"{DATA}/tls/chain.pem",
    }
    return defaults | given | fixed, parts


def trusted_proxies(ranges: str) -> str:
    try:
        networks = [ipaddress.ip_network(one, strict=False) for one in ranges.replace(",", " ").split()]
    except ValueError:
        raise Refusal("HEADWATER_TRUSTED_PROXIES must be CIDR ranges, separated by commas.") from None
    return "".join(f"set_real_ip_from {network};\n" for network in networks)


def as_environment(settings: Settings) -> str:
    """systemd and the shell read this quoting alike."""
    escaped = {name: re.sub(r'["\\$`]', r"\\\g<0>", value) for name, value in settings.items()}
    return "".join(f'{name}="{value}"\n' for name, value in sorted(escaped.items()))


def put(name: str, text: str, mode: int = 0o600) -> None:
    draft = RUN / f"{name}.new"
    draft.touch(mode=0o600)
    draft.write_text(text, "utf-8")
    draft.chmod(mode)
    draft.rename(RUN / name)


def write() -> None:
    given = read(DATA / "settings.env") | launch_settings()
    given["NO_PROXY"] = f"{NEVER_PROXIED},{given.get('NO_PROXY', '')}".rstrip(",")
    given.setdefault("AWS_CA_BUNDLE", "/etc/ssl/certs/ca-certificates.crt")  # else botocore trusts only its own list
    given = with_secrets(given)
    files = {file: given.pop(name, None) for name, file in FILES.items()}
    proxies = trusted_proxies(given.pop("HEADWATER_TRUSTED_PROXIES", ""))
    environment, parts = plan(given)

    for file, text in files.items():
        (RUN / file).unlink(missing_ok=True)
        if text:
            put(file, f"{text}\n")
    put("trusted-proxies.conf", proxies, 0o644)
    put("headwater.env", as_environment(environment))
    put("neo4j.env", as_environment({"INITIAL_PASSWORD": secret("neo4j-password")}))
    put("model.env", as_environment({"VLLM_API_KEY": secret("model-key")}))
    shutil.rmtree(RUN / "parts", ignore_errors=True)
    (RUN / "parts").mkdir()
    for part in parts:
        (RUN / "parts" / part).touch()


if __name__ == "__main__":
    try:
        match sys.argv[1:]:
            case ["role"]:
                print(role())
            case ["write"]:
                write()
            case _:
                sys.exit(__doc__)
    except Refusal as refusal:
        sys.exit(str(refusal))
    except UnicodeDecodeError:
        sys.exit(f"Save {LAUNCH} and {DATA}/settings.env as UTF-8.")
