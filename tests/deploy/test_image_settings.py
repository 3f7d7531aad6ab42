"""The image's settings.py, which turns the operator's settings into the services' environment."""

import importlib.util
import json
import os
import subprocess
from pathlib import Path

import boto3
import pytest

SCRIPT = Path(__file__).parents[2] / "deploy/ami/rootfs/usr/lib/headwater/settings.py"


@pytest.fixture
def image(tmp_path, monkeypatch):
    """The script, with its files under `tmp_path`."""
    spec = importlib.util.spec_from_file_location("image_settings", SCRIPT)
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    for name in ("LAUNCH", "DATA", "RUN", "INSTANCE", "DEVICES", "WEIGHTS"):
        setattr(script, name, tmp_path / name)
    for folder in (script.DATA / "secrets", script.RUN, script.DEVICES, script.WEIGHTS):
        folder.mkdir(parents=True)
    for name in ("secret-key", "neo4j-password", "model-key"):
        (script.DATA / "secrets" / name).write_text(f"the-{name}\n")
    before = dict(os.environ)
    yield script
    os.environ.clear()
    os.environ.update(before)


def boot(image, launch="", by_hand=""):
    """The environment as a shell reads it, and the parts that run."""
    image.LAUNCH.write_bytes(launch.encode())
    (image.DATA / "settings.env").write_bytes(by_hand.encode())
    image.write()
    command = ["sh", "-c", 'set -a; . "$0"; /usr/bin/env -0', image.RUN / "headwater.env"]
    pairs = subprocess.check_output(command, env={"PATH": "/bin"}, text=True).split("\0")[:-1]
    return dict(pair.split("=", 1) for pair in pairs), {part.name for part in (image.RUN / "parts").iterdir()}


def add_device(image, vendor, kind):
    (device := image.DEVICES / vendor).mkdir()
    (device / "vendor").write_text(f"{vendor}\n")
    (device / "class").write_text(f"{kind}\n")


def test_the_model_runs_only_on_a_gpu_and_gets_only_its_own_key(image, capsys):
    add_device(image, "0x1d0f", "0x030000")  # the console that every instance has
    environment, parts = boot(image)
    assert parts == {"web", "postgresql", "neo4j"} and "HEADWATER_MODEL_URL" not in environment
    assert "The model is off" in capsys.readouterr().out

    add_device(image, "0x10de", "0x030200")
    environment, parts = boot(image)
    assert "model" in parts and environment["HEADWATER_MODEL_KEY"] == "the-model-key"
    assert (image.RUN / "model.env").read_text() == 'VLLM_API_KEY="the-model-key"\n'
    assert {file.stat().st_mode & 0o777 for file in image.RUN.glob("*.env")} == {0o600}

    elsewhere = "HEADWATER_MODEL_URL=http://a/v1\nHEADWATER_NEO4J_URL=bolt://b\nHEADWATER_DATABASE_URL=postgresql://c/d"
    environment, parts = boot(image, elsewhere)
    assert parts == {"web"} and "HEADWATER_MODEL_KEY" not in environment


def test_a_value_reaches_the_services_as_it_was_typed(image):
    value = '{"Data Stewards": "steward", "$(touch x) `id` \\\\ \'": "é # no comment"}'
    assert boot(image, f"HEADWATER_OIDC_GROUPS={value}")[0]["HEADWATER_OIDC_GROUPS"] == value


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffHEADWATER_WORKERS=3\r\n\r\n# a note\r\n",
        "  headwater_workers = 3  ",
        'export HEADWATER_WORKERS="3"\nHEADWATER_MODEL_URL=',
        "# a note\rHEADWATER_WORKERS='3'\r",
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(image, text):
    assert boot(image, by_hand=text) == boot(image, by_hand="HEADWATER_WORKERS=3\n")


def test_user_data_wins_and_the_instance_answers_to_its_names(image):
    image.INSTANCE.write_text(json.dumps({"ds": {"meta-data": {"local-hostname": "ip-10-0-0-9.ec2.internal"}}}))
    launch = "HEADWATER_PUBLIC_URL=https://Lineage.example\nHEADWATER_TRUSTED_PROXIES=10.0.1.0/24, 10.0.2.0/24"
    environment, _ = boot(image, launch, "HEADWATER_PUBLIC_URL=https://old.example\nNO_PROXY=.amazonaws.com")
    hosts = environment["HEADWATER_HOSTS"].split(",")
    assert hosts[0] == "lineage.example" and "ip-10-0-0-9.ec2.internal" in hosts and "old.example" not in hosts
    assert {"127.0.0.1", ".amazonaws.com"} < set(environment["NO_PROXY"].split(","))
    assert (image.RUN / "trusted-proxies.conf").read_text().splitlines()[1] == "set_real_ip_from 10.0.2.0/24;"


@pytest.mark.parametrize(
    ("launch", "cause"),
    [
        ("HEADWATER_OIDC_CLIENT_SECRET=hunter2", "holds the secret HEADWATER_OIDC_CLIENT_SECRET"),
        ("HEADWATER_RECEIVER_MARQUEZ=hunter2", "holds the secret"),
        ("HEADWATER_NOTIFY_SLACK_URL=https://chat.example.com/hunter2", "holds the secret"),
        ("HTTPS_PROXY=http://me:hunter2@proxy:3128", "holds the secret"),
        ("HEADWATER_DATABASE_URL=postgresql://me@db/x?password=hunter2", "holds the secret"),
        ("AWS_ACCESS_KEY_ID=hunter2", "attach a role"),
        ("HEADWATER_SECRET_KEY=ssm:hunter2", "whole ARN"),
        ("LD_PRELOAD=hunter2", "line 1"),
        ("HEADWATER_WORKERS=3  # hunter2", "a line of its own"),
        ("\nhunter2", "line 2"),
        ("HEADWATER_PUBLIC_URL=http://hunter2", "must be https://"),
        ("HEADWATER_TRUSTED_PROXIES=10.0.0.0/8;hunter2", "CIDR"),
        ("HEADWATER_ROLE=hunter2", "appliance or worker"),
        ("HEADWATER_ROLE=worker", "needs HEADWATER_DATABASE_URL"),
    ],
)
def test_a_bad_setting_is_refused_by_name_and_nothing_is_written(image, launch, cause):
    with pytest.raises(image.Refusal, match=cause) as refusal:
        boot(image, launch)
    assert "hunter2" not in str(refusal.value) and not list(image.RUN.iterdir())


def test_secrets_are_fetched_by_the_role_and_waited_for(image, moto_url, monkeypatch, capsys):
    manager, ssm = (boto3.client(service, region_name="eu-west-1") for service in ("secretsmanager", "ssm"))
    url = "postgresql://headwater:p%40ss@db/headwater"
    database = manager.create_secret(Name="database", SecretString=f"{url}\n")["ARN"]
    tls = manager.create_secret(Name="tls", SecretString="key\ncertificate")["ARN"]
    late = {"Name": "/headwater/client", "Value": "hunter2", "Type": "SecureString"}
    monkeypatch.setattr(image, "sleep", lambda _: ssm.put_parameter(**late))
    environment, parts = boot(
        image,
        f"HEADWATER_ROLE=worker\nHEADWATER_DATABASE_URL=secretsmanager:{database}\nHEADWATER_TLS=secretsmanager:{tls}\n"
        "HEADWATER_OIDC_CLIENT_SECRET=ssm:arn:aws:ssm:eu-west-1:123456789012:parameter/headwater/client",
    )
    assert (environment["HEADWATER_DATABASE_URL"], environment["HEADWATER_OIDC_CLIENT_SECRET"]) == (url, "hunter2")
    assert (image.RUN / "tls.pem").read_text() == "key\ncertificate\n" and "HEADWATER_TLS" not in environment
    assert parts == set() and environment["WORKER_OPTIONS"] == "--tasks-only"
    assert "Waiting for HEADWATER_OIDC_CLIENT_SECRET" in capsys.readouterr().out
