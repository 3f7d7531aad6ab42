# The hosts' role. It reads no Glue and no S3 itself, even in its own account: a scanned account's role does that.

locals {
  secret_arns = sort(values(var.secrets))
  statements = concat(
    # Not AmazonSSMManagedInstanceCore, which also reads every parameter in the account.
    [{
      Sid    = "SessionManager"
      Effect = "Allow"
      Action = [
        "ssm:UpdateInstanceInformation",
        "ssmmessages:CreateControlChannel",
        "ssmmessages:CreateDataChannel",
        "ssmmessages:OpenControlChannel",
        "ssmmessages:OpenDataChannel",
      ]
      Resource = ["*"]
    }],
    length(var.scanned_role_arns) == 0 ? [] : [{
      Sid      = "Scan"
      Effect   = "Allow"
      Action   = ["sts:AssumeRole"]
      Resource = sort(var.scanned_role_arns)
    }],
    length(var.export.role_arns) == 0 ? [] : [{
      Sid      = "Export"
      Effect   = "Allow"
      Action   = ["sts:AssumeRole"]
      Resource = sort(var.export.role_arns)
    }],
    length(var.secrets) == 0 ? [] : [{
      Sid      = "ReadSecrets"
      Effect   = "Allow"
      Action   = ["secretsmanager:GetSecretValue"]
      Resource = local.secret_arns
    }],
    length(var.secrets) == 0 ? [] : [{
      Sid      = "DecryptThoseSecrets"
      Effect   = "Allow"
      Action   = ["kms:Decrypt"]
      Resource = ["arn:${local.partition}:kms:*:*:key/*"]
      Condition = {
        StringEquals = { "kms:EncryptionContext:SecretARN" = local.secret_arns }
        StringLike   = { "kms:ViaService" = "secretsmanager.*" }
      }
    }],
    length(var.notifications.topic_arns) == 0 ? [] : [{
      Sid      = "Notify"
      Effect   = "Allow"
      Action   = ["sns:Publish"]
      Resource = sort(var.notifications.topic_arns)
    }],
    length(var.notifications.key_arns) == 0 ? [] : [{
      Sid       = "EncryptNotifications"
      Effect    = "Allow"
      Action    = ["kms:Decrypt", "kms:GenerateDataKey*"]
      Resource  = sort(var.notifications.key_arns)
      Condition = { StringLike = { "kms:ViaService" = "sns.*" } }
    }],
  )
}

resource "aws_iam_role" "hosts" {
  name                 = "${var.name}-appliance"
  description          = "What the hosts of ${var.name} run as."
  permissions_boundary = var.permissions_boundary_arn
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "ec2.amazonaws.com" }, Action = "sts:AssumeRole" }]
  })
}

resource "aws_iam_role_policy" "hosts" {
  name   = "run-headwater"
  role   = aws_iam_role.hosts.id
  policy = jsonencode({ Version = "2012-10-17", Statement = local.statements })
}

resource "aws_iam_instance_profile" "hosts" {
  name = aws_iam_role.hosts.name
  role = aws_iam_role.hosts.name
}
