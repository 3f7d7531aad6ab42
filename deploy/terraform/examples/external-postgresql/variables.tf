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
  description = "A bucket that accepts flow logs."
  type        = string
}

variable "scanned_role_arns" {
  description = "The role in each scanned account."
  type        = set(string)
}

variable "rds_ca_file" {
  description = "The path of RDS's certificate bundle for this Region, REGION-bundle.pem."
  type        = string
}

variable "password_version" {
  description = "Raise it to change the database's password, then reboot the hosts."
  type        = number
  default     = 1
}

variable "sign_on" {
  description = "The identity provider, the ARN of the client's secret, what each group grants, and the proxy that leads there."
  type = object({
    issuer            = string
    client_id         = string
    client_secret_arn = string
    groups            = map(object({ role = string, accounts = optional(list(string)) }))
    proxy_ip          = string
    proxy_port        = number
  })
}
