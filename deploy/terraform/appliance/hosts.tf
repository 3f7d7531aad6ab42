# The appliance, then its workers. None has a key pair or a public address: an operator comes in by Session Manager.

locals {
  hosts = merge(
    { appliance = { kind = "appliance", type = var.instance_type, subnet_id = var.subnet_ids[0] } },
    {
      for index in range(var.workers.count) : "worker-${index + 1}" => {
        kind      = "worker"
        type      = var.workers.instance_type
        subnet_id = element(var.subnet_ids, index)
      }
    },
  )
}

resource "aws_instance" "host" {
  # checkov:skip=CKV_AWS_126:It only makes CloudWatch's metrics more frequent. Headwater has its own /metrics.
  for_each = local.hosts

  ami                         = var.ami_id
  instance_type               = each.value.type
  subnet_id                   = each.value.subnet_id
  private_ip                  = each.key == "appliance" ? var.private_ip : null
  associate_public_ip_address = false
  vpc_security_group_ids      = concat([aws_security_group.hosts.id], each.key == "appliance" ? [aws_security_group.web.id] : [])
  iam_instance_profile        = aws_iam_instance_profile.hosts.name
  user_data                   = local.user_data[each.value.kind]
  user_data_replace_on_change = true # cloud-init writes the settings once for each instance
  ebs_optimized               = true
  tags                        = { Name = "${var.name}-${each.key}" }

  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
    instance_metadata_tags      = "disabled"
  }

  root_block_device {
    volume_type = "gp3"
    volume_size = 80
    encrypted   = true
    kms_key_id  = local.kms_key_arn
  }

  # Leaves out the blank data volume that the image maps for a launch without Terraform.
  ephemeral_block_device {
    device_name = local.data_device
    no_device   = true
  }

  lifecycle {
    precondition {
      condition     = length(local.user_data[each.value.kind]) <= 16384
      error_message = "The settings and CAs are over EC2's 16 KiB of user data. Move the CAs to the secret HEADWATER_TRUSTED_CAS."
    }
  }

  # A host reads its secrets and calls Session Manager as soon as it boots.
  depends_on = [aws_iam_role_policy.hosts, aws_vpc_endpoint.interface]
}
