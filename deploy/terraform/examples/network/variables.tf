variable "cidr" {
  description = "The VPC's range, /24 or wider."
  type        = string
}

variable "zones" {
  description = "Two availability zones."
  type        = list(string)
}

variable "transit_gateway_id" {
  description = "The way to the company's network."
  type        = string
}

variable "routed_cidrs" {
  description = "The ranges that lie that way."
  type        = set(string)
}

variable "log_bucket" {
  description = "A bucket that accepts flow logs."
  type        = string
}
