output "url" {
  description = "Where Headwater is."
  value       = module.headwater.url
}

output "redirect_uri" {
  description = "Register it with the identity provider."
  value       = "${module.headwater.url}/sign-in/callback/"
}

output "instance_id" {
  description = "For `aws ssm start-session --target`."
  value       = module.headwater.instance_id
}

output "role_arn" {
  description = "The `appliance_role_arn` of each scanned account."
  value       = module.headwater.role_arn
}
