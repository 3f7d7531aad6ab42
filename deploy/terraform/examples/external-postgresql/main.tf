# A larger estate: PostgreSQL on RDS, two more hosts for scans, and single sign-on through the company's proxy.

terraform {
  required_version = ">= 1.11" # for write-only arguments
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

locals {
  proxy_cidr = "${var.sign_on.proxy_ip}/32"
}

module "network" {
  source = "../network"

  cidr               = var.cidr
  zones              = var.zones
  transit_gateway_id = var.transit_gateway_id
  routed_cidrs       = setunion(var.client_cidrs, [local.proxy_cidr])
  log_bucket         = var.log_bucket
}

module "headwater" {
  source = "../../appliance"

  ami_id            = var.ami_id
  subnet_ids        = module.network.subnet_ids
  private_ip        = cidrhost(module.network.subnet_cidrs[0], 10)
  client_cidrs      = var.client_cidrs
  scanned_role_arns = var.scanned_role_arns
  data_volume       = { snapshots = var.snapshots }
  endpoints         = { route_table_ids = module.network.route_table_ids }
  egress            = { proxy = { cidrs = [local.proxy_cidr], port = var.sign_on.proxy_port } }
  workers           = { count = 2 }
  trusted_cas       = file(var.rds_ca_file)

  settings = {
    HEADWATER_OIDC_ISSUER    = var.sign_on.issuer
    HEADWATER_OIDC_CLIENT_ID = var.sign_on.client_id
    HEADWATER_OIDC_GROUPS    = jsonencode(var.sign_on.groups)
    HEADWATER_OIDC_PROXY     = "http://${var.sign_on.proxy_ip}:${var.sign_on.proxy_port}"
    HEADWATER_PASSWORDS      = "off"
  }

  secrets = {
    HEADWATER_DATABASE_URL       = aws_secretsmanager_secret.database_url.arn
    HEADWATER_OIDC_CLIENT_SECRET = var.sign_on.client_secret_arn
  }
}
