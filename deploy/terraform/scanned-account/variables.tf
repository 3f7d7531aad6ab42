variable "appliance_role_arn" {
  description = "The role that Headwater itself runs as."
  type        = string

  validation {
    condition     = can(regex("^arn:[a-z-]+:iam::[0-9]{12}:[\\w+=,.@/-]+$", var.appliance_role_arn))
    error_message = "Give the role's whole IAM ARN, with no wildcard."
  }
}

variable "external_id" {
  description = "The ExternalId that Headwater shows for this account."
  type        = string

  validation {
    condition     = can(regex("^[\\w+=,.@:/-]{2,}$", var.external_id))
    error_message = "An ExternalId has at least two letters, digits or characters of +=,.@:/-."
  }
}

variable "connectors" {
  description = "The connectors that scan this account."
  type        = set(string)
  default     = ["glue"]

  validation {
    condition     = alltrue([for name in var.connectors : contains(keys(jsondecode(file("${path.module}/../../../lineage/aws/policy.json")).connectors), name)])
    error_message = "Name only connectors that Headwater has, such as glue."
  }
}

variable "code_locations" {
  description = "The S3 folders that hold scripts, libraries, SQL and configuration, and no data."
  type        = list(string)

  validation {
    condition     = alltrue([for location in var.code_locations : can(regex("^s3://[\\w.-]+(/[^\"\\\\]*)?$", trimspace(location)))])
    error_message = "Give each folder as s3://bucket/prefix, with no wildcard in the bucket."
  }
}

variable "iceberg_folders" {
  description = "The S3 folders under which Iceberg's metadata files may be read, and no data file or manifest."
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for folder in var.iceberg_folders : can(regex("^s3://[\\w.-]+(/[^\"\\\\]*)?$", trimspace(folder)))])
    error_message = "Give each folder as s3://bucket/prefix, with no wildcard in the bucket."
  }
}

variable "kms_key_arns" {
  description = "The keys that encrypt those folders or the catalog."
  type        = list(string)
  default     = []

  validation {
    condition     = alltrue([for arn in var.kms_key_arns : can(regex("^arn:[a-z-]+:kms:[a-z0-9*-]+:[0-9]{12}:key/[\\w*-]+$", arn))])
    error_message = "Give each key's ARN. An alias or a bare id grants nothing in a policy."
  }
}

variable "name" {
  description = "The role's name."
  type        = string
  default     = "headwater-reader"
}

variable "permissions_boundary_arn" {
  description = "A permissions boundary for the role."
  type        = string
  default     = null
}
