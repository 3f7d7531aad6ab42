# The password goes from Secrets Manager's generator to RDS and to the secret, and into no plan or state.
# If an apply stops between the two, raise `password_version`, which writes both again.

ephemeral "aws_secretsmanager_random_password" "database" {
  password_length     = 40
  exclude_punctuation = true # so that it stands in a URL as it is
}

resource "aws_db_instance" "this" {
  # checkov:skip=CKV_AWS_161:IAM's tokens last 15 minutes, and Headwater reads its database URL once, at boot.
  # checkov:skip=CKV_AWS_353:Performance Insights would keep the text of statements, which may hold job code.
  # checkov:skip=CKV_AWS_118:Enhanced monitoring adds a role for metrics of the host, and protects nothing.
  identifier          = "headwater"
  engine              = "postgres"
  engine_version      = "17" # no newer than the image's pg_dump
  instance_class      = "db.m7g.large"
  db_name             = "headwater"
  username            = "headwater"
  password_wo         = ephemeral.aws_secretsmanager_random_password.database.random_password
  password_wo_version = var.password_version

  multi_az               = true
  publicly_accessible    = false
  db_subnet_group_name   = aws_db_subnet_group.this.name
  vpc_security_group_ids = [aws_security_group.database.id]
  parameter_group_name   = aws_db_parameter_group.this.name
  ca_cert_identifier     = "rds-ca-rsa2048-g1"

  storage_type          = "gp3"
  allocated_storage     = 100
  max_allocated_storage = 500
  storage_encrypted     = true
  kms_key_id            = module.headwater.kms_key_arn

  backup_retention_period         = 14
  copy_tags_to_snapshot           = true
  deletion_protection             = true
  final_snapshot_identifier       = "headwater-final"
  auto_minor_version_upgrade      = true
  enabled_cloudwatch_logs_exports = ["postgresql"]
}

resource "aws_db_subnet_group" "this" {
  name       = "headwater"
  subnet_ids = module.network.subnet_ids
}

resource "aws_db_parameter_group" "this" {
  name   = "headwater"
  family = "postgres17"

  parameter {
    name         = "rds.force_ssl"
    value        = "1"
    apply_method = "pending-reboot"
  }

  parameter {
    name  = "log_connections"
    value = "1"
  }

  # A failed statement, and the detail of its error, may hold job code.
  parameter {
    name  = "log_min_error_statement"
    value = "panic"
  }

  parameter {
    name  = "log_error_verbosity"
    value = "terse"
  }
}

resource "aws_secretsmanager_secret" "database_url" {
  # checkov:skip=CKV2_AWS_57:Hosts read it at boot, so a rotation behind their backs would stop them. Raise password_version.
  name_prefix = "headwater-database-url-"
  kms_key_id  = module.headwater.kms_key_arn
}

resource "aws_secretsmanager_secret_version" "database_url" {
  secret_id = aws_secretsmanager_secret.database_url.arn
  secret_string_wo = format(
    "postgresql://%s:%s@%s/%s?sslmode=verify-full&sslrootcert=/etc/ssl/certs/ca-certificates.crt",
    aws_db_instance.this.username,
    ephemeral.aws_secretsmanager_random_password.database.random_password,
    aws_db_instance.this.endpoint,
    aws_db_instance.this.db_name,
  )
  secret_string_wo_version = var.password_version
}

resource "aws_security_group" "database" {
  name        = "headwater-database"
  description = "The database of headwater"
  vpc_id      = module.network.vpc_id
}

resource "aws_vpc_security_group_egress_rule" "to_database" {
  description                  = "PostgreSQL"
  security_group_id            = module.headwater.security_group_id
  referenced_security_group_id = aws_security_group.database.id
  ip_protocol                  = "tcp"
  from_port                    = 5432
  to_port                      = 5432
}

resource "aws_vpc_security_group_ingress_rule" "from_hosts" {
  description                  = "The hosts"
  security_group_id            = aws_security_group.database.id
  referenced_security_group_id = module.headwater.security_group_id
  ip_protocol                  = "tcp"
  from_port                    = 5432
  to_port                      = 5432
}
