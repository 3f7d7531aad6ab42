#!/bin/bash
# Installs the agent of Session Manager, which Debian does not package.
# shellcheck source=deploy/ami/provision/common.sh
source "$(dirname "$0")/common.sh"

download "https://s3.amazonaws.com/ec2-downloads-windows/SSMAgent/$SSM_AGENT_VERSION/debian_amd64/amazon-ssm-agent.deb" \
    "$SSM_AGENT_SHA256" amazon-ssm-agent.deb
apt_get install ./amazon-ssm-agent.deb
systemctl enable amazon-ssm-agent
systemctl stop amazon-ssm-agent
list_component application amazon-ssm-agent "$SSM_AGENT_VERSION" Apache-2.0 "$SSM_AGENT_SHA256"
