"""The examples, applied to moto by the real Terraform and provider. It takes minutes: `make terraform-moto`.

moto has no Data Lifecycle Manager, so snapshots are off here. Nothing boots, and no policy is enforced.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import boto3
import pytest
import trustme

from lineage.aws.policies import permission_policy, trust_policy
from lineage.connectors.glue.permissions import PERMISSIONS
from tests.terraform.mended import mend

ROOT = Path(__file__).parents[2]
REGION, ACCOUNT, CLIENTS = "us-east-1", "123456789012", "10.20.0.0/16"


@pytest.fixture(autouse=True)
def moto(moto_url, monkeypatch):
    mend(monkeypatch)


def aws(service):
    return boto3.client(service, region_name=REGION)


class Example:
    def __init__(self, folder, name, **variables):
        for part in ("deploy/terraform", "lineage/aws"):
            shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns(".terraform*", "*.tf[sv]*"))
        self.folder = folder / "deploy/terraform/examples" / name
        aws("s3").create_bucket(Bucket="logs")
        self.images = [image["ImageId"] for image in aws("ec2").describe_images(Owners=["amazon"])["Images"]]
        self.variables = variables | {
            "region": REGION,
            "zones": [f"{REGION}a", f"{REGION}b"],
            "cidr": "10.0.0.0/22",
            "transit_gateway_id": aws("ec2").create_transit_gateway()["TransitGateway"]["TransitGatewayId"],
            "client_cidrs": [CLIENTS],
            "log_bucket": "logs",
            "ami_id": self.images[0],
            "snapshots": 0,
        }
        self("init")

    def __call__(self, command, *options, status=0):
        (self.folder / "terraform.tfvars.json").write_text(json.dumps(self.variables))
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
        done = subprocess.run(
            [ROOT / "deploy/tools", "terraform", f"-chdir={self.folder}", command, "-no-color", *options],
            env=inherited | {"AWS_MAX_ATTEMPTS": "2"},  # a call that moto lacks would be retried for an hour
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout[-9000:] + done.stderr
        return done.stdout + done.stderr

    def settle(self):
        self("apply", "-auto-approve")
        self("plan", "-detailed-exitcode")

    def output(self, name):
        return self("output", "-raw", name)


def hosts():
    found = aws("ec2").describe_instances(Filters=[{"Name": "instance-state-name", "Values": ["running"]}])
    return [host for reservation in found["Reservations"] for host in reservation["Instances"]]


def open_ranges():
    """Each rule of the example's groups that names addresses."""
    ours = aws("ec2").describe_security_groups(Filters=[{"Name": "group-name", "Values": ["headwater-*"]}])
    return {
        (group["GroupName"], way, rule.get("ToPort"), place.get("CidrIp") or place["CidrIpv6"])
        for group in ours["SecurityGroups"]
        for way, key in (("in", "IpPermissions"), ("out", "IpPermissionsEgress"))
        for rule in group[key]
        for place in rule["IpRanges"] + rule["Ipv6Ranges"]
    }


def data_volume():
    [volume] = aws("ec2").describe_volumes(Filters=[{"Name": "tag:Name", "Values": ["headwater-data"]}])["Volumes"]
    return volume["VolumeId"], [attachment["InstanceId"] for attachment in volume["Attachments"]]


def test_the_private_example(tmp_path):
    name, folders = "lineage.example.com", ["s3://code/jobs/", "s3://config"]
    example = Example(
        tmp_path,
        "private",
        host_name=name,
        certificate_arn=aws("acm").request_certificate(DomainName=name)["CertificateArn"],
        private_zone_id=aws("route53").create_hosted_zone(Name="example.com", CallerReference="1")["HostedZone"]["Id"],
        code_locations=folders,
    )
    example.settle()
    [first], (volume, attached) = hosts(), data_volume()
    assert "PublicIpAddress" not in first and attached == [first["InstanceId"]]
    assert open_ranges() == {("headwater-load-balancer", "in", 443, CLIENTS)}

    # An upgrade, and the account's role, which must be the one that the screen shows.
    example.variables |= {"ami_id": example.images[1], "external_id": "from-the-screen"}
    example.settle()
    [second] = hosts()
    assert second["InstanceId"] != first["InstanceId"] and data_volume() == (volume, [second["InstanceId"]])
    role = aws("iam").get_role(RoleName="headwater-reader")["Role"]
    policy = aws("iam").get_role_policy(RoleName="headwater-reader", PolicyName="read-glue-and-job-code")
    appliance = f"arn:aws:iam::{ACCOUNT}:role/headwater-appliance"
    assert role["Arn"] == example.output("reader_arn")
    assert role["AssumeRolePolicyDocument"] == trust_policy(appliance, "from-the-screen")
    assert policy["PolicyDocument"] == permission_policy(PERMISSIONS, "aws", ACCOUNT, folders)

    refusal = example("plan", "-destroy", status=1)
    assert "aws_ebs_volume.data has" in refusal and "prevent_destroy" in refusal


def test_the_example_with_external_postgresql(tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    example = Example(
        tmp_path,
        "external-postgresql",
        scanned_role_arns=["arn:aws:iam::222222222222:role/headwater-reader"],
        rds_ca_file=str(tmp_path / "ca.pem"),
        sign_on={
            "issuer": "https://login.example.com",
            "client_id": "headwater",
            "client_secret_arn": aws("secretsmanager").create_secret(Name="client", SecretString="hush")["ARN"],
            "groups": {"lineage-admins": {"role": "admin"}},
            "proxy_ip": "10.9.0.4",
            "proxy_port": 3128,
        },
    )
    example.settle()
    assert len(hosts()) == 3
    assert open_ranges() == {("headwater-web", "in", 443, CLIENTS), ("headwater-hosts", "out", 3128, "10.9.0.4/32")}
    [secret] = [secret for secret in aws("secretsmanager").list_secrets()["SecretList"] if secret["Name"] != "client"]
    url = urlsplit(aws("secretsmanager").get_secret_value(SecretId=secret["ARN"])["SecretString"])
    assert len(url.password) == 40 and url.password not in (example.folder / "terraform.tfstate").read_text()
