# A daily snapshot of the data volume, by Data Lifecycle Manager.

locals {
  snapshots = var.data_volume.snapshots > 0 ? 1 : 0
}

resource "aws_dlm_lifecycle_policy" "data" {
  count = local.snapshots

  description        = "Daily snapshots of ${var.name}"
  execution_role_arn = aws_iam_role.snapshots[0].arn
  state              = "ENABLED"

  policy_details {
    resource_types = ["VOLUME"]
    target_tags    = { HeadwaterData = var.name }

    schedule {
      name      = "daily"
      copy_tags = true

      create_rule {
        interval      = 24
        interval_unit = "HOURS"
        times         = ["04:00"]
      }

      # By count and not by age, so that the last ones stay if new ones stop.
      retain_rule {
        count = var.data_volume.snapshots
      }
    }
  }

  depends_on = [aws_iam_role_policy.snapshots]
}

resource "aws_iam_role" "snapshots" {
  count = local.snapshots

  name                 = "${var.name}-snapshots"
  description          = "Lets Data Lifecycle Manager take snapshots of the data volume of ${var.name}."
  permissions_boundary = var.permissions_boundary_arn
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "dlm.amazonaws.com" }
      Action    = "sts:AssumeRole"
      Condition = { StringEquals = { "aws:SourceAccount" = local.account } }
    }]
  })
}

resource "aws_iam_role_policy" "snapshots" {
  count = local.snapshots

  name = "snapshot-the-data-volume"
  role = aws_iam_role.snapshots[0].id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Sid      = "Find"
        Effect   = "Allow"
        Action   = ["ec2:DescribeInstances", "ec2:DescribeSnapshots", "ec2:DescribeVolumes"]
        Resource = ["*"]
      },
      {
        Sid      = "TakeOfThisVolume"
        Effect   = "Allow"
        Action   = ["ec2:CreateSnapshot"]
        Resource = [aws_ebs_volume.data.arn, "arn:${local.partition}:ec2:${local.region}::snapshot/*"]
      },
      {
        Sid      = "Tag"
        Effect   = "Allow"
        Action   = ["ec2:CreateTags"]
        Resource = ["arn:${local.partition}:ec2:${local.region}::snapshot/*"]
      },
      {
        Sid       = "DeleteItsOwn"
        Effect    = "Allow"
        Action    = ["ec2:DeleteSnapshot"]
        Resource  = ["arn:${local.partition}:ec2:${local.region}::snapshot/*"]
        Condition = { StringEquals = { "aws:ResourceTag/HeadwaterData" = var.name } }
      },
    ]
  })
}
