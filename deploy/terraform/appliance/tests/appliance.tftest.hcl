mock_provider "aws" {
  override_during = plan

  mock_data "aws_caller_identity" { defaults = { account_id = "111111111111" } }
  mock_data "aws_partition" { defaults = { partition = "aws", dns_suffix = "amazonaws.com" } }
  mock_data "aws_region" { defaults = { region = "eu-west-1" } }
  mock_data "aws_vpc" { defaults = { cidr_block = "10.0.0.0/22" } }
  mock_data "aws_subnet" { defaults = { vpc_id = "vpc-1", availability_zone = "eu-west-1a", cidr_block = "10.0.0.0/24" } }
  mock_resource "aws_kms_key" { defaults = { arn = "arn:aws:kms:eu-west-1:111111111111:key/made" } }
  mock_resource "aws_ebs_volume" { defaults = { arn = "arn:aws:ec2:eu-west-1:111111111111:volume/vol-1" } }
  mock_resource "aws_iam_role" { defaults = { arn = "arn:aws:iam::111111111111:role/made" } }
  mock_resource "aws_lb" { defaults = { arn = "arn:aws:elasticloadbalancing:eu-west-1:111111111111:loadbalancer/app/a/1" } }
  mock_resource "aws_lb_target_group" { defaults = { arn = "arn:aws:elasticloadbalancing:eu-west-1:111111111111:targetgroup/a/1" } }

  override_resource {
    target = aws_security_group.hosts
    values = { id = "sg-hosts" }
  }

  override_resource {
    target = aws_security_group.web
    values = { id = "sg-web" }
  }

  override_resource {
    target = aws_security_group.load_balancer
    values = { id = "sg-load-balancer" }
  }
}

variables {
  ami_id       = "ami-0123456789abcdef0"
  subnet_ids   = ["subnet-a", "subnet-b"]
  client_cidrs = ["10.20.0.0/16"]
}

run "the_defaults_are_private" {
  command = plan

  assert {
    condition     = keys(aws_instance.host) == ["appliance"] && aws_instance.host["appliance"].instance_type == "g6.2xlarge"
    error_message = "There must be one host, with a GPU."
  }

  assert {
    condition = alltrue([
      !aws_instance.host["appliance"].associate_public_ip_address,
      aws_instance.host["appliance"].metadata_options[0].http_tokens == "required",
      aws_instance.host["appliance"].metadata_options[0].http_put_response_hop_limit == 1,
    ])
    error_message = "It must have no public address, and only IMDSv2."
  }

  assert {
    condition = alltrue([
      for volume in [aws_ebs_volume.data, aws_instance.host["appliance"].root_block_device[0]] :
      volume.encrypted && volume.kms_key_id == aws_kms_key.volumes[0].arn && aws_kms_key.volumes[0].enable_key_rotation
    ])
    error_message = "Both volumes must be encrypted with a key that rotates."
  }

  assert {
    condition = alltrue([
      aws_volume_attachment.data.device_name == "/dev/sdf",
      one(aws_instance.host["appliance"].ephemeral_block_device).device_name == "/dev/sdf",
      one(aws_instance.host["appliance"].ephemeral_block_device).no_device,
    ])
    error_message = "The data volume must take the place of the image's own."
  }

  assert {
    condition = alltrue([
      for name, value in aws_dlm_lifecycle_policy.data[0].policy_details[0].target_tags : aws_ebs_volume.data.tags[name] == value
    ]) && aws_dlm_lifecycle_policy.data[0].policy_details[0].schedule[0].retain_rule[0].count == 14
    error_message = "Snapshots must be of the data volume."
  }

  assert {
    condition = alltrue([
      length(aws_vpc_security_group_egress_rule.named) == 0,
      aws_vpc_security_group_egress_rule.shared_endpoints[0].cidr_ipv4 == "10.0.0.0/22",
      aws_vpc_security_group_ingress_rule.clients["10.20.0.0/16"].security_group_id == aws_security_group.web.id,
    ])
    error_message = "Only the VPC and S3 may be reached, and only by clients may it be."
  }

  assert {
    condition     = jsondecode(aws_iam_role_policy.hosts.policy).Statement[*].Sid == ["SessionManager"]
    error_message = "With nothing to scan, the role must allow only Session Manager."
  }
}

run "everything_switched_on" {
  command = plan

  variables {
    scanned_role_arns = ["arn:aws:iam::222222222222:role/headwater-reader"]
    kms_key           = { arn = "arn:aws:kms:eu-west-1:111111111111:key/own" }
    endpoints         = { route_table_ids = ["rtb-1"], extra_services = ["logs"] }
    egress            = { proxy = { cidrs = ["10.9.0.4/32"], port = 3128 } }
    workers           = { count = 3 }
    settings          = { HTTPS_PROXY = "http://10.9.0.4:3128", HEADWATER_OIDC_GROUPS = "{\"Data: stewards\": \"steward\"}" }
    load_balancer = {
      host_name       = "lineage.example.com"
      certificate_arn = "arn:aws:acm:eu-west-1:111111111111:certificate/1"
      log_bucket      = "logs"
    }
    secrets = {
      HEADWATER_DATABASE_URL       = "arn:aws:secretsmanager:eu-west-1:111111111111:secret:database-AbCdEf"
      HEADWATER_OIDC_CLIENT_SECRET = "arn:aws:secretsmanager:eu-west-1:111111111111:secret:client-AbCdEf"
    }
  }

  assert {
    condition     = length(aws_kms_key.volumes) == 0 && aws_ebs_volume.data.kms_key_id == var.kms_key.arn
    error_message = "The given key must be used."
  }

  assert {
    condition = jsonencode({ for statement in local.statements : statement.Sid => statement.Resource }) == jsonencode({
      SessionManager      = ["*"]
      Scan                = var.scanned_role_arns
      ReadSecrets         = sort(values(var.secrets))
      DecryptThoseSecrets = ["arn:aws:kms:*:*:key/*"]
    })
    error_message = "The role must reach only the named roles and secrets."
  }

  assert {
    condition = keys(aws_vpc_endpoint.interface) == ["glue", "logs", "secretsmanager", "ssm", "ssmmessages", "sts"] && alltrue([
      for policy in concat(values(aws_vpc_endpoint.interface)[*].policy, aws_vpc_endpoint.s3[*].policy) :
      one(jsondecode(policy).Statement).Condition.StringEquals["aws:PrincipalAccount"] == ["111111111111", "222222222222"]
    ])
    error_message = "Each endpoint must admit this account and the scanned one, and no other."
  }

  assert {
    condition = alltrue([
      length(aws_vpc_security_group_egress_rule.shared_endpoints) == 0,
      keys(aws_vpc_security_group_egress_rule.named) == ["proxy 10.9.0.4/32"],
      aws_vpc_security_group_egress_rule.named["proxy 10.9.0.4/32"].to_port == 3128,
    ])
    error_message = "Only the proxy's port may be opened."
  }

  assert {
    condition = alltrue([
      aws_lb.this[0].internal,
      aws_lb_target_group.appliance[0].protocol == "HTTPS",
      aws_vpc_security_group_ingress_rule.clients["10.20.0.0/16"].security_group_id == aws_security_group.load_balancer[0].id,
      output.url == "https://lineage.example.com",
    ])
    error_message = "Clients must come through the internal load balancer."
  }

  assert {
    condition     = yamldecode(aws_instance.host["appliance"].user_data).write_files[0].content == <<-EOT
      HEADWATER_DATABASE_URL=secretsmanager:${var.secrets.HEADWATER_DATABASE_URL}
      HEADWATER_OIDC_CLIENT_SECRET=secretsmanager:${var.secrets.HEADWATER_OIDC_CLIENT_SECRET}
      HEADWATER_OIDC_GROUPS={"Data: stewards": "steward"}
      HEADWATER_PUBLIC_URL=https://lineage.example.com
      HEADWATER_TRUSTED_PROXIES=10.0.0.0/24,10.0.0.0/24
      HTTPS_PROXY=http://10.9.0.4:3128
      NO_PROXY=.eu-west-1.amazonaws.com
    EOT
    error_message = "The settings must reach the appliance as they were given."
  }

  assert {
    condition = [for number in [1, 2, 3] : aws_instance.host["worker-${number}"].subnet_id] == ["subnet-a", "subnet-b", "subnet-a"] && alltrue([
      strcontains(aws_instance.host["worker-1"].user_data, "HEADWATER_ROLE=worker"),
      !strcontains(aws_instance.host["worker-1"].user_data, "OIDC"),
      aws_instance.host["worker-1"].vpc_security_group_ids == toset([aws_security_group.hosts.id]),
    ])
    error_message = "Workers must be spread out, accept no connection, and get no setting of sign-on."
  }
}

run "notifications_reach_only_what_is_named" {
  command = plan

  variables {
    endpoints = { route_table_ids = ["rtb-1"] }
    egress    = { mail = { cidrs = ["10.9.0.25/32"], port = 587 } }
    notifications = {
      topic_arns = ["arn:aws:sns:eu-west-1:111111111111:lineage"]
      key_arns   = ["arn:aws:kms:eu-west-1:111111111111:key/topic"]
    }
  }

  assert {
    condition = jsonencode({ for statement in local.statements : statement.Sid => statement.Resource }) == jsonencode({
      SessionManager       = ["*"]
      Notify               = var.notifications.topic_arns
      EncryptNotifications = var.notifications.key_arns
    })
    error_message = "The role must reach only the named topics and keys."
  }

  assert {
    condition     = one(jsondecode(aws_vpc_endpoint.interface["sns"].policy).Statement).Action == ["sns:Publish"]
    error_message = "SNS must have an endpoint that only publishes."
  }

  assert {
    condition     = values(aws_vpc_security_group_egress_rule.named)[*].to_port == [587]
    error_message = "The hosts must reach the mail server."
  }
}

run "a_webhook_address_is_a_secret_and_a_topic_is_no_pattern" {
  command = plan

  variables {
    settings      = { HEADWATER_NOTIFY_SLACK_URL = "https://chat.example.com/hook" }
    notifications = { topic_arns = ["arn:aws:sns:eu-west-1:111111111111:*"] }
  }

  expect_failures = [var.settings, var.notifications]
}

run "no_input_opens_the_internet" {
  command = plan

  variables {
    client_cidrs      = ["0.0.0.0/0"]
    egress            = { halves = { cidrs = ["0.0.0.0/1", "128.0.0.0/1"] } }
    scanned_role_arns = ["arn:aws:iam::*:role/headwater-reader"]
  }

  expect_failures = [var.client_cidrs, var.egress, var.scanned_role_arns]
}

run "no_input_takes_a_secret" {
  command = plan

  variables {
    settings    = { HEADWATER_OIDC_CLIENT_SECRET = "the secret itself" }
    secrets     = { HEADWATER_DATABASE_URL = "postgresql://headwater:word@db/headwater" }
    trusted_cas = "BEGIN CERTIFICATE, and then a PRIVATE KEY"
  }

  expect_failures = [var.settings, var.secrets, var.trusted_cas]
}

run "a_password_in_a_url_is_a_secret" {
  command = plan

  variables {
    settings = { HTTPS_PROXY = "http://headwater:word@10.9.0.4:3128" }
  }

  expect_failures = [var.settings]
}

run "datazone_is_only_read_unless_it_is_exported_to" {
  command = plan

  variables {
    connectors = ["glue", "datazone"]
    endpoints  = { route_table_ids = ["rtb-1"] }
    settings   = { HTTPS_PROXY = "http://10.9.0.4:3128" }
  }

  assert {
    condition     = contains(local.services.datazone, "datazone:ListLineageEvents") && !strcontains(jsonencode(local.endpoint_policy), "PostLineageEvent")
    error_message = "Reading DataZone must let nothing be written."
  }

  assert {
    condition     = strcontains(local.settings.NO_PROXY, ",datazone.eu-west-1.api.aws")
    error_message = "DataZone must be reached through its endpoint."
  }
}

run "an_export_gets_its_role_and_its_endpoints" {
  command = plan

  variables {
    endpoints = { route_table_ids = ["rtb-1"] }
    export    = { services = ["datazone", "glue"], role_arns = ["arn:aws:iam::999999999999:role/headwater-writer"] }
  }

  assert {
    condition = alltrue([
      join(" ", local.services.datazone) == "datazone:PostLineageEvent",
      join(" ", local.services.glue) == "glue:Get* glue:PostLineageEvent",
      strcontains(local.endpoint_policy.datazone, "999999999999"),
      strcontains(aws_iam_role_policy.hosts.policy, "role/headwater-writer"),
    ])
    error_message = "The hosts must be able to assume the role, and post with it."
  }
}

run "what_could_not_work_is_refused" {
  command = plan

  variables {
    workers       = { count = 1 }
    settings      = { HEADWATER_HOSTS = "one\nHEADWATER_PASSWORDS=on" }
    subnet_ids    = ["subnet-a"]
    load_balancer = { host_name = "lineage.example.com", certificate_arn = "arn", log_bucket = "logs" }
  }

  expect_failures = [var.workers, var.settings, var.subnet_ids]
}

run "china_has_its_own_names" {
  command = plan

  variables {
    endpoints = { route_table_ids = ["rtb-1"] }
    settings  = { HTTPS_PROXY = "http://10.9.0.4:3128", NO_PROXY = ".example.com" }
  }

  override_data {
    target = data.aws_partition.this
    values = { partition = "aws-cn", dns_suffix = "amazonaws.com.cn" }
  }

  override_data {
    target = data.aws_region.this
    values = { region = "cn-north-1" }
  }

  override_data {
    target = data.aws_vpc_endpoint_service.china["sts"]
    values = { service_name = "cn.com.amazonaws.cn-north-1.sts" }
  }

  assert {
    condition = alltrue([
      aws_vpc_endpoint.interface["sts"].service_name == "cn.com.amazonaws.cn-north-1.sts",
      contains(one(data.aws_vpc_endpoint_service.china["ssm"].filter).values, "com.amazonaws.cn-north-1.ssm"),
      aws_vpc_endpoint.s3[0].service_name == "com.amazonaws.cn-north-1.s3",
    ])
    error_message = "An endpoint must have the name that AWS lists."
  }

  assert {
    condition     = strcontains(aws_instance.host["appliance"].user_data, "NO_PROXY=.cn-north-1.amazonaws.com.cn,.example.com")
    error_message = "The operator's NO_PROXY must not send this Region's calls through the proxy."
  }
}
