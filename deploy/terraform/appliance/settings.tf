# What each kind of host is told at boot. A secret appears only as its ARN.

locals {
  proxied = contains(concat(keys(var.settings), keys(var.secrets)), "HTTPS_PROXY")
  # DataZone's host is not under the suffix that the other services share.
  datazone_host = contains(setunion(var.connectors, var.export.services), "datazone") ? "datazone.${local.region}.api.aws" : ""
  settings = merge(
    var.load_balancer == null ? {} : {
      HEADWATER_PUBLIC_URL      = "https://${var.load_balancer.host_name}"
      HEADWATER_TRUSTED_PROXIES = join(",", data.aws_subnet.each[*].cidr_block)
    },
    var.settings,
    # This Region is reached through its endpoints. The proxy is for the others.
    local.proxied ? {
      NO_PROXY = join(",", compact([".${local.region}.${data.aws_partition.this.dns_suffix}", local.datazone_host, lookup(var.settings, "NO_PROXY", "")]))
    } : {},
    { for name, arn in var.secrets : name => "secretsmanager:${arn}" },
  )
  settings_of = {
    appliance = local.settings
    worker = merge(
      { for name, value in local.settings : name => value if !can(regex("^HEADWATER_(OIDC_.*|TLS)$", name)) },
      { HEADWATER_ROLE = "worker" },
    )
  }
  settings_file = {
    for host, settings in local.settings_of : host => {
      path        = "/etc/headwater/settings.env"
      permissions = "0600"
      content     = join("", [for name, value in settings : "${name}=${value}\n"])
    }
  }
  ca_files = var.trusted_cas == "" ? [] : [{ path = "/etc/headwater/ca/terraform.pem", permissions = "0644", content = var.trusted_cas }]
  user_data = {
    for host, file in local.settings_file : host => format("#cloud-config\n%s", yamlencode({ write_files = concat([file], local.ca_files) }))
  }
}
