"""Five places where moto 5.2 does not tell back what it was sent. Terraform would take each for a change."""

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

    # The provider takes an empty association for a public address.
    monkeypatch.setattr(NetworkInterface, "association", property(lambda interface: association(interface) or None))
    monkeypatch.setattr(Instance, "prep_nics", with_groups_of_its_interface)
    monkeypatch.setattr(SecurityGroupRule, "__init__", with_description)
    monkeypatch.setattr(SecurityGroupRule, "description", property(lambda rule: rule.told))
    monkeypatch.setattr(TransitGatewayAttachment, "_parse_tag_specification", under_the_name_that_moto_looks_for)
    monkeypatch.setattr(DBParameterGroup, "update_parameters", with_their_source)
