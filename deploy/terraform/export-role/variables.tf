variable "appliance_role_arn" {
  description = "The role that Headwater itself runs as."
  type        = string

  validation {
    condition     = can(regex("^arn:[a-z-]+:iam::[0-9]{12}:[\\w+=,.@/-]+$", var.appliance_role_arn))
    error_message = "Give the role's whole IAM ARN, with no wildcard."
  }
}

variable "external_id" {
  description = "The ExternalId that Headwater shows for the receiver."
  type        = string

  validation {
    condition     = can(regex("^[\\w+=,.@:/-]{2,}$", var.external_id))
    error_message = "An ExternalId has at least two letters, digits or characters of +=,.@:/-."
  }
}

variable "services" {
  description = "What the role may post to: datazone, glue or both."
  type        = set(string)

  validation {
    condition     = length(var.services) > 0 && alltrue([for service in var.services : contains(["datazone", "glue"], service)])
    error_message = "Give datazone, glue or both."
  }
}

variable "name" {
  description = "The role's name."
  type        = string
  default     = "headwater-writer"
}

variable "permissions_boundary_arn" {
  description = "A permissions boundary for the role."
  type        = string
  default     = null
}
