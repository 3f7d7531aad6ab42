# Terraform removes a new group's default rule, so only what is here, or beside an endpoint or the balancer, is open.

resource "aws_security_group" "hosts" {
  name        = "${var.name}-hosts"
  description = "What the hosts of ${var.name} may reach"
  vpc_id      = local.vpc_id
  tags        = { Name = "${var.name}-hosts" }
}

resource "aws_security_group" "web" {
  name        = "${var.name}-web"
  description = "What may reach the appliance ${var.name}"
  vpc_id      = local.vpc_id
  tags        = { Name = "${var.name}-web" }
}

resource "aws_vpc_security_group_ingress_rule" "clients" {
  for_each = var.client_cidrs

  description       = "Clients"
  security_group_id = var.load_balancer == null ? aws_security_group.web.id : aws_security_group.load_balancer[0].id
  cidr_ipv4         = each.value
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
}

data "aws_ec2_managed_prefix_list" "s3" {
  name = "com.amazonaws.${local.region}.s3"
}

resource "aws_vpc_security_group_egress_rule" "s3" {
  description       = "S3 in this Region, through the gateway endpoint"
  security_group_id = aws_security_group.hosts.id
  prefix_list_id    = data.aws_ec2_managed_prefix_list.s3.id
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
}

data "aws_vpc" "this" {
  id = local.vpc_id
}

resource "aws_vpc_security_group_egress_rule" "shared_endpoints" {
  count = var.endpoints == null ? 1 : 0

  description       = "The endpoints that the VPC already has"
  security_group_id = aws_security_group.hosts.id
  cidr_ipv4         = data.aws_vpc.this.cidr_block
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
}

resource "aws_vpc_security_group_egress_rule" "named" {
  for_each = merge([
    for name, place in var.egress : {
      for cidr in toset(place.cidrs) : "${name} ${cidr}" => { name = name, cidr = cidr, port = place.port }
    }
  ]...)

  description       = each.value.name
  security_group_id = aws_security_group.hosts.id
  cidr_ipv4         = each.value.cidr
  ip_protocol       = "tcp"
  from_port         = each.value.port
  to_port           = each.value.port
}
