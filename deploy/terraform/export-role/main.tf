# The role with which Headwater posts lineage to DataZone or Glue. It can read nothing.

terraform {
  required_version = ">= 1.5"
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 5.0"
    }
  }
}

data "aws_partition" "this" {}

locals {
  # Generated from the declarations from which the screens also make their policies.
  sections = jsondecode(templatefile("${path.module}/../../../lineage/aws/policy.json", {
    principal   = var.appliance_role_arn
    external_id = var.external_id
    partition   = data.aws_partition.this.partition
    account     = ""
    bucket      = ""
    prefix      = ""
    key         = ""
  }))
  statements = flatten([for service in sort(var.services) : local.sections.export[service]])
}

resource "aws_iam_role" "writer" {
  name                 = var.name
  description          = "Lets Headwater post lineage events."
  permissions_boundary = var.permissions_boundary_arn
  assume_role_policy   = jsonencode({ Version = "2012-10-17", Statement = local.sections.trust })
}

resource "aws_iam_role_policy" "writer" {
  name   = "post-lineage-events"
  role   = aws_iam_role.writer.id
  policy = jsonencode({ Version = "2012-10-17", Statement = local.statements })
}
