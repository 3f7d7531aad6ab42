output "url" {
  description = "Where Headwater is. The first visit is to /setup/."
  value       = module.headwater.url
}

output "instance_id" {
  description = "For `aws ssm start-session --target`. There, `sudo headwater setup-token` prints the token for /setup/."
  value       = module.headwater.instance_id
}

output "reader_arn" {
  description = "The role to give when you add this account in Headwater."
  value       = local.reader_arn
}
