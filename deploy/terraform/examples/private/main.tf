# Headwater in a VPC of its own with no way to the internet, behind an internal load balancer, scanning this account.

terraform {
  required_version = ">= 1.9"
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.0"
    }
  }
}

provider "aws" {
  region = var.region

  default_tags {
    tags = { Application = "headwater" }
  }
}

data "aws_caller_identity" "this" {}
data "aws_partition" "this" {}

locals {
  reader_arn = "arn:${data.aws_partition.this.partition}:iam::${data.aws_caller_identity.this.account_id}:role/headwater-reader"
}

module "network" {
  source = "../network"

  cidr               = var.cidr
  zones              = var.zones
  transit_gateway_id = var.transit_gateway_id
  routed_cidrs       = var.client_cidrs
  log_bucket         = var.log_bucket
}

module "headwater" {
  source = "../../appliance"

  ami_id            = var.ami_id
  subnet_ids        = module.network.subnet_ids
  client_cidrs      = var.client_cidrs
  scanned_role_arns = [local.reader_arn]
  data_volume       = { snapshots = var.snapshots }
  endpoints         = { route_table_ids = module.network.route_table_ids }
  load_balancer     = { host_name = var.host_name, certificate_arn = var.certificate_arn, log_bucket = var.log_bucket }
}

resource "aws_route53_record" "headwater" {
  zone_id = var.private_zone_id
  name    = var.host_name
  type    = "A"

  alias {
    name                   = module.headwater.load_balancer.dns_name
    zone_id                = module.headwater.load_balancer.zone_id
    evaluate_target_health = false
  }
}

# For another account, use this module there, and add its role to `scanned_role_arns`.
module "this_account" {
  source = "../../scanned-account"
  count  = var.external_id == null ? 0 : 1

  appliance_role_arn = module.headwater.role_arn
  external_id        = var.external_id
  code_locations     = var.code_locations
}
