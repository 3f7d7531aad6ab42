# The ways to AWS from a subnet with no route to the internet. Their policies admit only this account and those of the
# roles that it assumes, so a stranger's credentials cannot carry anything out through them.

locals {
  endpoints = var.endpoints == null ? 0 : 1
  accounts  = distinct(concat([local.account], [for arn in sort(setunion(var.scanned_role_arns, var.export.role_arns)) : split(":", arn)[4]]))
  # Generated from the connectors' declarations. Several connectors may need actions of one service.
  declared = concat(
    [for name in setunion(var.connectors, ["catalog"]) : jsondecode(file("${path.module}/endpoints.json"))[name]],
    [for service in var.export.services : { (service) = ["${service}:PostLineageEvent"] }],
  )
  services = var.endpoints == null ? {} : merge(
    {
      for service in distinct(flatten([for one in local.declared : keys(one)])) :
      service => distinct(flatten([for one in local.declared : try(one[service], [])]))
    },
    {
      ssm         = ["ssm:*"]
      ssmmessages = ["ssmmessages:*"]
      sts         = ["sts:AssumeRole", "sts:GetCallerIdentity"]
    },
    length(var.secrets) == 0 ? {} : { secretsmanager = ["secretsmanager:GetSecretValue"] },
    length(var.notifications.topic_arns) == 0 ? {} : { sns = ["sns:Publish"] },
    { for service in var.endpoints.extra_services : service => ["*"] },
  )
  endpoint_policy = {
    for service, actions in merge(local.services, { s3 = ["s3:GetObject", "s3:ListBucket"] }) : service => jsonencode({
      Version                                          = "2012-10-17"
      Statement = [{
        Effect    = "Allow"
        Principal = "*"
        Action    = actions
        Resource  = "*"
        Condition = { StringEquals = { "aws:PrincipalAccount" = local.accounts } }
      }]
    })
  }
}

# In China the names of some services start with "cn." and those of others do not, so AWS is asked.
data "aws_vpc_endpoint_service" "china" {
  for_each = { for service, _ in local.services : service => service if local.partition == "aws-cn" }

  service_type = "Interface"
  filter {
    name   = "service-name"
    values = [for prefix in ["", "cn."] : "${prefix}com.amazonaws.${local.region}.${each.key}"]
  }
}

resource "aws_vpc_endpoint" "interface" {
  for_each = local.services

  vpc_id              = local.vpc_id
  service_name        = try(data.aws_vpc_endpoint_service.china[each.key].service_name, "com.amazonaws.${local.region}.${each.key}")
  vpc_endpoint_type   = "Interface"
  subnet_ids          = var.subnet_ids
  security_group_ids  = [aws_security_group.endpoints[0].id]
  private_dns_enabled = true
  policy              = local.endpoint_policy[each.key]
  tags                = { Name = "${var.name}-${each.key}" }
}

resource "aws_vpc_endpoint" "s3" {
  count = local.endpoints

  vpc_id            = local.vpc_id
  service_name      = "com.amazonaws.${local.region}.s3"
  vpc_endpoint_type = "Gateway"
  route_table_ids   = var.endpoints.route_table_ids
  policy            = local.endpoint_policy.s3
  tags              = { Name = "${var.name}-s3" }
}

resource "aws_security_group" "endpoints" {
  count = local.endpoints

  name        = "${var.name}-endpoints"
  description = "The VPC endpoints of ${var.name}"
  vpc_id      = local.vpc_id
  tags        = { Name = "${var.name}-endpoints" }
}

resource "aws_vpc_security_group_egress_rule" "to_endpoints" {
  count = local.endpoints

  description                  = "The VPC endpoints"
  security_group_id            = aws_security_group.hosts.id
  referenced_security_group_id = aws_security_group.endpoints[0].id
  ip_protocol                  = "tcp"
  from_port                    = 443
  to_port                      = 443
}

resource "aws_vpc_security_group_ingress_rule" "from_hosts" {
  count = local.endpoints

  description                  = "The hosts"
  security_group_id            = aws_security_group.endpoints[0].id
  referenced_security_group_id = aws_security_group.hosts.id
  ip_protocol                  = "tcp"
  from_port                    = 443
  to_port                      = 443
}
