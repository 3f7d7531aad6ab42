variable "ami_id" {
  description = "The Headwater image. A new one replaces the instances and keeps the data volume, which is how to upgrade."
  type        = string
}

variable "subnet_ids" {
  description = "Private subnets of one VPC, each in another zone. The first holds the appliance and its volume, and must stay first."
  type        = list(string)

  validation {
    condition     = length(var.subnet_ids) >= (var.load_balancer == null ? 1 : 2)
    error_message = "Give at least one subnet, or two with a load balancer."
  }
}

variable "client_cidrs" {
  description = "The IPv4 ranges that may reach port 443: people, tools, and Glue jobs that send runtime events."
  type        = set(string)

  validation {
    condition     = alltrue([for cidr in var.client_cidrs : can(cidrnetmask(cidr)) && !can(regex("/0*[0-7]$", cidr))])
    error_message = "Give IPv4 ranges such as 10.20.0.0/16, none wider than /8."
  }
}

variable "scanned_role_arns" {
  description = "The roles that the appliance may assume, one in each scanned account. They need not exist yet."
  type        = set(string)
  default     = []

  validation {
    condition     = alltrue([for arn in var.scanned_role_arns : can(regex("^arn:[a-z-]+:iam::[0-9]{12}:role/[\\w+=,.@/-]+$", arn))])
    error_message = "Give each role's whole ARN, with no wildcard."
  }
}

variable "name" {
  description = "Starts the name of everything. IAM names are global, so each appliance in an account needs its own."
  type        = string
  default     = "headwater"

  validation {
    condition     = can(regex("^[a-z]([a-z0-9-]{0,30}[a-z0-9])?$", var.name))
    error_message = "A name has up to 32 small letters, digits and inner hyphens, and starts with a letter."
  }
}

variable "instance_type" {
  description = "An x86-64 type with an NVIDIA GPU and 32 GiB. One with no GPU and 16 GiB runs without the model."
  type        = string
  default     = "g6.2xlarge"
}

variable "private_ip" {
  description = "A fixed address in the first subnet. Without one, a new instance has a new address."
  type        = string
  default     = null
}

variable "data_volume" {
  description = "Its size in GiB, how many daily snapshots to keep (0 takes none), and a snapshot to start from."
  type = object({
    size        = optional(number, 100)
    snapshots   = optional(number, 14)
    snapshot_id = optional(string)
  })
  default = {}

  validation {
    condition     = var.data_volume.snapshots >= 0 && var.data_volume.snapshots <= 1000
    error_message = "Keep from 0 to 1000 snapshots."
  }
}

# An object, so that Terraform knows whether to make a key before it knows the ARN.
variable "kms_key" {
  description = "Your own key for the volumes. Without one the module makes a key."
  type        = object({ arn = string })
  default     = null
}

variable "endpoints" {
  description = "Makes VPC endpoints, with S3's in these route tables. They serve the whole VPC, so leave this out in a shared one."
  type = object({
    route_table_ids = list(string)
    extra_services  = optional(set(string), [])
  })
  default = null
}

variable "connectors" {
  description = "The connectors that scans use. Each gets the VPC endpoints that it needs."
  type        = set(string)
  default     = ["glue"]

  validation {
    condition     = alltrue([for name in var.connectors : contains(keys(jsondecode(file("${path.module}/endpoints.json"))), name)])
    error_message = "Name only connectors that Headwater has, such as glue."
  }
}

variable "export" {
  description = "The AWS services that lineage is exported to (datazone, glue), and the roles that Headwater assumes for that."
  type = object({
    services  = optional(set(string), [])
    role_arns = optional(set(string), [])
  })
  default = {}

  validation {
    condition = alltrue(concat(
      [for service in var.export.services : contains(["datazone", "glue"], service)],
      [for arn in var.export.role_arns : can(regex("^arn:[a-z-]+:iam::[0-9]{12}:role/[\\w+=,.@/-]+$", arn))],
      [(length(var.export.services) == 0) == (length(var.export.role_arns) == 0)],
    ))
    error_message = "Give datazone, glue or both, and the whole ARN of each role, with no wildcard."
  }
}

variable "load_balancer" {
  description = "Makes an internal load balancer for this host name, with an ACM certificate and a bucket for its access logs."
  type = object({
    host_name       = string
    certificate_arn = string
    log_bucket      = string
  })
  default = null
}

variable "egress" {
  description = "Further places that the hosts may reach by TCP, each under a name: a proxy, the identity provider, a mail server."
  type = map(object({
    cidrs = list(string)
    port  = optional(number, 443)
  }))
  default = {}

  validation {
    condition = alltrue([
      for cidr in flatten(values(var.egress)[*].cidrs) : can(cidrnetmask(cidr)) && !can(regex("/0*[0-7]$", cidr))
    ])
    error_message = "Give IPv4 ranges such as 10.20.0.0/16, none wider than /8. To reach the internet, name a proxy."
  }
}

variable "notifications" {
  description = "The SNS topics that Headwater may publish to, and the KMS keys of those that are encrypted."
  type = object({
    topic_arns = optional(list(string), [])
    key_arns   = optional(list(string), [])
  })
  default = {}

  validation {
    condition = alltrue(concat(
      [for arn in var.notifications.topic_arns : can(regex("^arn:[a-z-]+:sns:[a-z0-9-]+:[0-9]{12}:[\\w-]+$", arn))],
      [for arn in var.notifications.key_arns : can(regex("^arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]{12}:key/[\\w-]+$", arn))],
    ))
    error_message = "Give the whole ARN of each standard topic and each key, with no wildcard."
  }
}

variable "settings" {
  description = "Environment variables for Headwater. They are in the state and the user data, so they hold no secret."
  type        = map(string)
  default     = {}

  validation {
    condition = alltrue([
      for name, value in var.settings :
      can(regex("^((HEADWATER|AWS)_[A-Z0-9_]+|HTTPS?_PROXY|NO_PROXY)$", name)) && can(regex("^[^\\r\\n]*$", value))
    ])
    error_message = "A setting is HEADWATER_*, AWS_*, HTTPS_PROXY, HTTP_PROXY or NO_PROXY, with a value on one line."
  }

  validation {
    condition = !anytrue([
      for name, value in var.settings :
      can(regex("_(SECRET|KEY|KEY_ID|TOKEN|PASSWORD|TLS)$|^HEADWATER_(RECEIVER|NOTIFY)_", name)) || can(regex("://[^/]*:[^/]*@|[?&]password=", value))
    ])
    error_message = "That is a secret. Keep it in Secrets Manager, and give its ARN in `secrets`."
  }
}

variable "secrets" {
  description = "Environment variables whose values are in Secrets Manager, by ARN. Each host reads them when it boots."
  type        = map(string)
  default     = {}

  validation {
    condition = alltrue([
      for name, arn in var.secrets :
      can(regex("^(HEADWATER_[A-Z0-9_]+|HTTPS?_PROXY)$", name)) &&
      can(regex("^arn:[a-z-]+:secretsmanager:[a-z0-9-]+:[0-9]{12}:secret:[\\w/+=.@-]+$", arn))
    ])
    error_message = "Give each HEADWATER_* or proxy variable the whole ARN of a secret, never the secret itself."
  }
}

variable "trusted_cas" {
  description = "PEM certificates of further authorities to trust: the database's, the proxy's, the identity provider's."
  type        = string
  default     = ""

  validation {
    condition     = var.trusted_cas == "" || (strcontains(var.trusted_cas, "BEGIN CERTIFICATE") && !strcontains(var.trusted_cas, "PRIVATE KEY"))
    error_message = "Give the text of PEM certificates, not a path, and no private key."
  }
}

variable "workers" {
  description = "Further hosts that only run scans. They keep nothing, and need an external PostgreSQL."
  type = object({
    count         = optional(number, 0)
    instance_type = optional(string, "m7i.xlarge")
  })
  default = {}

  validation {
    condition     = var.workers.count == 0 || contains(keys(var.secrets), "HEADWATER_DATABASE_URL")
    error_message = "Workers need HEADWATER_DATABASE_URL in `secrets`: the appliance's own database is on loopback."
  }
}

variable "permissions_boundary_arn" {
  description = "A permissions boundary for the module's roles."
  type        = string
  default     = null
}
