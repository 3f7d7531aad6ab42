"""Five places where moto 5.2 does not tell back what it was sent. Terraform would take each for a change.

Each patch gives the answer that the provider's source expects of AWS, so none hides a difference:

- An instance has a public address if its interface has an `Association`, and AWS leaves an empty one out.
- `vpc_security_group_ids` is read from the instance's `SecurityGroups`, not from its interface's.
- A rule's description is read from `DescribeSecurityGroupRules`.
- An attachment's tags are read from its `Tags`.
- A database parameter is skipped if it has no `Source`, and AWS gives each one.

One difference of RDS is not imitated. A parameter that is set to its default keeps the method `pending-reboot`, and the
provider compares methods. That is why the example gives `rds.force_ssl` that method.
"""

from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.models.instances import Instance
from moto.ec2.models.security_groups import SecurityGroupRule
from moto.ec2.responses.transit_gateway_attachments import TransitGatewayAttachment
from moto.rds.models import DBParameterGroup


def mend(monkeypatch):
    association, prep_nics = NetworkInterface.association.fget, Instance.prep_nics
    new_rule, parse_tags = SecurityGroupRule.__init__, TransitGatewayAttachment._parse_tag_specification
    update_parameters = DBParameterGroup.update_parameters

    def with_groups_of_its_interface(instance, *arguments, **options):
        prep_nics(instance, *arguments, **options)
        instance.security_groups = instance.security_groups or list(instance.nics[0]._group_set)

    def with_description(rule, backend, protocol, group, first, last, *places, **options):
        new_rule(rule, backend, protocol, group, first, last, *places, **options)
        rule.told = next((place.get("Description") for place in places if place), None)

    def under_the_name_that_moto_looks_for(response, *arguments, **options):
        tags = parse_tags(response, *arguments, **options)
        attachment = tags.get("transit-gateway-attachment")
        return {"transit-gateway-route-table": attachment} if attachment else tags

    def with_their_source(group, parameters):
        update_parameters(group, [{**parameter, "Source": "user"} for parameter in parameters])

    monkeypatch.setattr(NetworkInterface, "association", property(lambda interface: association(interface) or None))
    monkeypatch.setattr(Instance, "prep_nics", with_groups_of_its_interface)
    monkeypatch.setattr(SecurityGroupRule, "__init__", with_description)
    monkeypatch.setattr(SecurityGroupRule, "description", property(lambda rule: rule.told))
    monkeypatch.setattr(TransitGatewayAttachment, "_parse_tag_specification", under_the_name_that_moto_looks_for)
    monkeypatch.setattr(DBParameterGroup, "update_parameters", with_their_source)
