output "url" {
  description = "Where Headwater is. The first visit is to /setup/."
  value       = lookup(local.settings, "HEADWATER_PUBLIC_URL", "https://${aws_instance.host["appliance"].private_ip}")
}

output "instance_id" {
  description = "For `aws ssm start-session --target`. There, `sudo headwater setup-token` prints the token for /setup/."
  value       = aws_instance.host["appliance"].id
}

output "private_ip" {
  description = "The appliance's address."
  value       = aws_instance.host["appliance"].private_ip
}

output "load_balancer" {
  description = "The `dns_name` and `zone_id` to point the host name at, or null."
  value       = one([for balancer in aws_lb.this : { dns_name = balancer.dns_name, zone_id = balancer.zone_id }])
}

output "role_arn" {
  description = "The `appliance_role_arn` of each scanned account."
  value       = aws_iam_role.hosts.arn
}

output "role_name" {
  description = "To attach further policies to, as for the logging of sessions."
  value       = aws_iam_role.hosts.name
}

output "security_group_id" {
  description = "The group of every host, to name in the rules of a database."
  value       = aws_security_group.hosts.id
}

output "data_volume_id" {
  description = "The volume that outlives the instance."
  value       = aws_ebs_volume.data.id
}

output "kms_key_arn" {
  description = "The key of the volumes and their snapshots."
  value       = local.kms_key_arn
}
