# All that cannot be made again is on one volume. No plan may destroy it, or the key without which it is lost.

locals {
  data_device = "/dev/sdf" # where the image waits for it
  kms_key_arn = var.kms_key == null ? aws_kms_key.volumes[0].arn : var.kms_key.arn
}

resource "aws_kms_key" "volumes" {
  count = var.kms_key == null ? 1 : 0

  description             = "The volumes and snapshots of ${var.name}"
  enable_key_rotation     = true
  deletion_window_in_days = 30
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Sid       = "LeaveAccessToThisAccountsIamPolicies"
      Effect    = "Allow"
      Principal = { AWS = "arn:${local.partition}:iam::${local.account}:root" }
      Action    = "kms:*"
      Resource  = "*"
    }]
  })

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_kms_alias" "volumes" {
  count = length(aws_kms_key.volumes)

  name          = "alias/${var.name}"
  target_key_id = aws_kms_key.volumes[0].key_id
}

resource "aws_ebs_volume" "data" {
  availability_zone = data.aws_subnet.each[0].availability_zone
  type              = "gp3"
  size              = var.data_volume.size
  snapshot_id       = var.data_volume.snapshot_id
  encrypted         = true
  kms_key_id        = local.kms_key_arn
  tags              = { Name = "${var.name}-data", HeadwaterData = var.name }

  lifecycle {
    prevent_destroy = true
    ignore_changes  = [snapshot_id] # it matters only to a new volume
  }
}

resource "aws_volume_attachment" "data" {
  device_name                    = local.data_device
  volume_id                      = aws_ebs_volume.data.id
  instance_id                    = aws_instance.host["appliance"].id
  stop_instance_before_detaching = true # so that the databases close first
}
