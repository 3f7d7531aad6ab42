# Only sequences the scripts in provision/. `make ami` stages what they need, and builds.

packer {
  required_version = ">= 1.15"
  required_plugins {
    amazon = {
      source  = "github.com/hashicorp/amazon"
      version = "= 1.8.2"
    }
  }
}

variable "version" {
  type        = string
  description = "Headwater's version, for the image's name. `make ami` gives it."
}

variable "stage" {
  type        = string
  description = "The archive that deploy/ami/stage made. `make ami` gives it."
}

variable "source_ami" {
  type        = string
  description = "The id of Debian's own image of Debian 13 for amd64, in `region`."
}

variable "region" {
  type        = string
  description = "The Marketplace takes images from us-east-1, unencrypted: build where EBS does not encrypt by default."
  default     = "us-east-1"
}

variable "subnet_id" {
  type        = string
  description = "A public subnet for the build. By default, one of the default VPC."
  default     = null
}

variable "debian_snapshot" {
  type        = string
  description = "A moment such as 20261201T000000Z, to install Debian's packages as they were then. By default, the newest."
  default     = ""
}

variable "ssm_agent_version" {
  type        = string
  description = "The version of Amazon's SSM Agent."
}

variable "ssm_agent_sha256" {
  type        = string
  description = "The SHA-256 of its debian_amd64/amazon-ssm-agent.deb."
}

variable "nvidia_driver_version" {
  type        = string
  description = "The version of NVIDIA's data centre driver. CUDA 13 needs 580 or later."
}

variable "nvidia_driver_sha256" {
  type        = string
  description = "The SHA-256 of its NVIDIA-Linux-x86_64-VERSION.run."
}

variable "model" {
  type        = string
  description = "The model's repository on Hugging Face."
  default     = "Qwen/Qwen2.5-Coder-14B-Instruct-AWQ"
}

variable "model_licence" {
  type        = string
  description = "Its licence, for the bill of materials."
  default     = "Apache-2.0"
}

variable "model_revision" {
  type        = string
  description = "The commit of that repository."

  validation {
    condition     = can(regex("^[0-9a-f]{40}$", var.model_revision))
    error_message = "Give the whole commit, since a branch or a tag can move."
  }
}

variable "model_sha256" {
  type        = string
  description = "The SHA-256 of the list of its files' SHA-256s: see README.md."
}

locals {
  name  = "headwater-${var.version}-${formatdate("YYYYMMDDhhmm", timestamp())}"
  build = "/var/tmp/headwater-build"
  steps = "${local.build}/provision"
  sudo  = "sudo env {{ .Vars }} bash -e {{ .Path }}"
  pins = {
    DEBIAN_SNAPSHOT       = var.debian_snapshot
    SSM_AGENT_VERSION     = var.ssm_agent_version
    SSM_AGENT_SHA256      = var.ssm_agent_sha256
    NVIDIA_DRIVER_VERSION = var.nvidia_driver_version
    NVIDIA_DRIVER_SHA256  = var.nvidia_driver_sha256
    MODEL                 = var.model
    MODEL_LICENCE         = var.model_licence
    MODEL_REVISION        = var.model_revision
    MODEL_SHA256          = var.model_sha256
  }
}

source "amazon-ebs" "headwater" {
  region        = var.region
  source_ami    = var.source_ami
  subnet_id     = var.subnet_id
  instance_type = "g6.2xlarge"

  ssh_username                              = "admin"
  temporary_key_pair_type                   = "ed25519"
  temporary_security_group_source_public_ip = true

  ami_name        = local.name
  ami_description = "Headwater ${var.version}: table and column lineage for AWS Glue jobs"
  ena_support     = true
  imds_support    = "v2.0"
  tags            = { Name = local.name, Version = var.version, SourceImage = var.source_ami }

  metadata_options {
    http_endpoint = "enabled"
    http_tokens   = "required"
  }

  launch_block_device_mappings {
    device_name           = "/dev/xvda"
    volume_type           = "gp3"
    volume_size           = 80
    delete_on_termination = true
  }

  # Blank at each launch, and kept when the instance is terminated.
  ami_block_device_mappings {
    device_name           = "/dev/sdf"
    volume_type           = "gp3"
    volume_size           = 100
    delete_on_termination = false
  }

  aws_polling { # a snapshot with the weights in it takes longer than the default wait
    delay_seconds = 30
    max_attempts  = 240
  }
}

build {
  sources = ["source.amazon-ebs.headwater"]

  provisioner "file" {
    source      = var.stage
    destination = "${local.build}.tar"
  }

  provisioner "shell" {
    execute_command   = local.sudo
    env               = local.pins
    expect_disconnect = true
    skip_clean        = true
    inline = [
      "mkdir ${local.build} && tar -xf ${local.build}.tar -C ${local.build} && rm ${local.build}.tar",
      "${local.steps}/10-system.sh",
      "systemctl reboot", # the driver is built for the kernel that runs
    ]
  }

  provisioner "shell" {
    execute_command = local.sudo
    env             = local.pins
    pause_before    = "60s"
    inline = [
      "${local.steps}/20-aws-ssm-agent.sh",
      "${local.steps}/30-neo4j.sh",
      "${local.steps}/40-headwater.sh",
      "${local.steps}/50-gpu-driver.sh",
      "${local.steps}/51-gpu-vllm.sh",
      "${local.steps}/52-gpu-model.sh",
      "${local.steps}/60-services.sh",
      "${local.steps}/61-gpu-try.sh",
      "${local.steps}/70-bill-of-materials.sh",
    ]
  }

  provisioner "file" {
    direction   = "download"
    source      = "/usr/share/doc/headwater/bill-of-materials.cdx.json"
    destination = "dist/${local.name}.cdx.json"
  }

  # Last, since it takes away the key that Packer logs in with.
  provisioner "shell" {
    execute_command = local.sudo
    inline = [
      "${local.steps}/80-clean.sh",
      "${local.steps}/90-inspect.sh",
      "rm -r ${local.build}",
    ]
  }
}
