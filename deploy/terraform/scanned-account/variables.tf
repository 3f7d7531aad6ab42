variable "appliance_role_arn" {
  description = "The role that Headwater itself runs as."
  type        = string
}

variable "external_id" {
  description = "The ExternalId that Headwater shows for this account."
  type        = string

  validation {
    condition     = can(regex("^[\\w+=,.@:/-]{2,}$", var.external_id))
    error_message = "An ExternalId has at least two letters, digits or characters of +=,.@:/-."
  }
}

variable "code_locations" {
  description = "The S3 folders that hold scripts, libraries, SQL and configuration, and no data."
  type        = list(string)

  validation {
    condition     = alltrue([for location in var.code_locations : can(regex("^s3://[^/\"]+(/[^\"]*)?$", location))])
    error_message = "Give each folder as s3://bucket/prefix."
  }
}

variable "kms_key_arns" {
  description = "The keys that encrypt those folders or the catalog."
  type        = list(string)
  default     = []
}

variable "name" {
  description = "The role's name."
  type        = string
  default     = "headwater-reader"
}
