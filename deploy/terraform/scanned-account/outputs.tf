output "role_arn" {
  description = "Give this, with the ExternalId, to Headwater."
  value       = aws_iam_role.reader.arn
}
