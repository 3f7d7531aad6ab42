output "vpc_id" {
  description = "The VPC."
  value       = aws_vpc.this.id
}

output "subnet_ids" {
  description = "One subnet in each zone."
  value       = aws_subnet.private[*].id
}

output "subnet_cidrs" {
  description = "Their ranges."
  value       = aws_subnet.private[*].cidr_block
}

output "route_table_ids" {
  description = "Their route table."
  value       = [aws_route_table.private.id]
}
