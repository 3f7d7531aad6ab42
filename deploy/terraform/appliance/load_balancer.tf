# An internal load balancer, for a certificate from ACM and an address that outlives the instance. Both legs are TLS.

locals {
  balanced = var.load_balancer == null ? 0 : 1
}

resource "aws_lb" "this" {
  count = local.balanced

  name                       = var.name
  internal                   = true
  load_balancer_type         = "application"
  subnets                    = var.subnet_ids
  security_groups            = [aws_security_group.load_balancer[0].id]
  drop_invalid_header_fields = true
  enable_deletion_protection = true
  idle_timeout               = 300 # above the slowest answer, and below nginx's own

  access_logs {
    enabled = true
    bucket  = var.load_balancer.log_bucket
    prefix  = var.name
  }
}

resource "aws_lb_listener" "https" {
  count = local.balanced

  load_balancer_arn = aws_lb.this[0].arn
  port              = 443
  protocol          = "HTTPS"
  ssl_policy        = "ELBSecurityPolicy-TLS13-1-2-Res-2021-06"
  certificate_arn   = var.load_balancer.certificate_arn

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.appliance[0].arn
  }
}

resource "aws_lb_target_group" "appliance" {
  count = local.balanced

  name                 = var.name
  vpc_id               = local.vpc_id
  port                 = 443
  protocol             = "HTTPS"
  deregistration_delay = 30

  health_check {
    protocol = "HTTPS"
    path     = "/healthz"
    matcher  = "200"
  }
}

resource "aws_lb_target_group_attachment" "appliance" {
  count = local.balanced

  target_group_arn = aws_lb_target_group.appliance[0].arn
  target_id        = aws_instance.host["appliance"].id
  port             = 443
}

resource "aws_security_group" "load_balancer" {
  count = local.balanced

  name        = "${var.name}-load-balancer"
  description = "The load balancer of ${var.name}"
  vpc_id      = local.vpc_id
  tags        = { Name = "${var.name}-load-balancer" }
}

resource "aws_vpc_security_group_egress_rule" "to_appliance" {
  count = local.balanced

  description                  = "The appliance"
  security_group_id            = aws_security_group.load_balancer[0].id
  referenced_security_group_id = aws_security_group.web.id
  ip_protocol                  = "tcp"
  from_port                    = 443
  to_port                      = 443
}

resource "aws_vpc_security_group_ingress_rule" "from_load_balancer" {
  count = local.balanced

  description                  = "The load balancer"
  security_group_id            = aws_security_group.web.id
  referenced_security_group_id = aws_security_group.load_balancer[0].id
  ip_protocol                  = "tcp"
  from_port                    = 443
  to_port                      = 443
}
