variable "region" {
  description = "The Region of the appliance and of the Glue jobs."
  type        = string
}

variable "zones" {
  description = "Two of its availability zones. The first must offer g6.2xlarge."
  type        = list(string)
}

variable "cidr" {
  description = "A free range for the new VPC, /24 or wider."
  type        = string
}

variable "transit_gateway_id" {
  description = "The way to the company's network."
  type        = string
}

variable "client_cidrs" {
  description = "The ranges there that may use Headwater."
  type        = set(string)
}

variable "ami_id" {
  description = "The Headwater image."
  type        = string
}

variable "snapshots" {
  description = "How many daily snapshots of the data volume to keep."
  type        = number
  default     = 14
}

variable "log_bucket" {
  description = "A bucket that accepts flow logs and the load balancer's access logs."
  type        = string
}

variable "host_name" {
  description = "The name that people will type."
  type        = string
}

variable "certificate_arn" {
  description = "An ACM certificate for that name."
  type        = string
}

variable "private_zone_id" {
  description = "The private Route 53 zone that the name is in."
  type        = string
}

variable "code_locations" {
  description = "The S3 folders that hold this account's job code."
  type        = list(string)
}

variable "external_id" {
  description = "Once Headwater runs, add this account there. Then give the ExternalId that it shows, and apply again."
  type        = string
  default     = null
}
