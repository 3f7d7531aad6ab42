mock_provider "aws" {
  mock_data "aws_partition" { defaults = { partition = "aws" } }
}

variables {
  appliance_role_arn = "arn:aws:iam::111111111111:role/headwater-appliance"
  external_id        = "an-external-id"
  services           = ["glue"]
}

run "only_the_appliance_posts_and_only_to_the_named_service" {
  command = plan

  assert {
    condition = jsondecode(aws_iam_role.writer.assume_role_policy).Statement == [{
      Effect    = "Allow"
      Principal = { AWS = var.appliance_role_arn }
      Action    = ["sts:AssumeRole"]
      Condition = { StringEquals = { "sts:ExternalId" = "an-external-id" } }
    }]
    error_message = "The role must trust the appliance alone, with its ExternalId."
  }

  assert {
    condition     = flatten(local.statements[*].Action) == ["glue:PostLineageEvent"]
    error_message = "The role must do nothing else."
  }
}

run "another_service_is_refused" {
  command = plan

  variables {
    services = ["datazone", "s3"]
  }

  expect_failures = [var.services]
}
