output "role_arn" {
  description = "The receiver's role. Add it to the appliance's export.role_arns too."
  value       = aws_iam_role.writer.arn
}
