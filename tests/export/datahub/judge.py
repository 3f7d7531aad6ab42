"""Runs in DataHub's environment. It checks aspects with the client's models, and spells URNs as the client does."""

import json
import sys
from importlib.metadata import version

from datahub.emitter.mce_builder import make_dataset_urn, make_schema_field_urn
from datahub.emitter.mcp import MetadataChangeProposalWrapper
from datahub.metadata.schema_classes import DataJobInputOutputClass
from datahub.metadata.urns import DataFlowUrn, DataJobUrn, DatasetUrn, SchemaFieldUrn
from datahub.utilities.urns.error import InvalidUrnError


def job(urn):
    parsed = DataJobUrn.from_string(urn)
    flow = DataFlowUrn.from_string(parsed.flow)
    return str(DataJobUrn(DataFlowUrn(flow.orchestrator, flow.flow_id, flow.cluster), parsed.job_id))


def dataset(urn):
    parsed = DatasetUrn.from_string(urn)
    return make_dataset_urn(parsed.platform, parsed.name)


def field(urn):
    parsed = SchemaFieldUrn.from_string(urn)
    return make_schema_field_urn(dataset(parsed.parent), parsed.field_path)


def faults(proposal):
    aspect = DataJobInputOutputClass.from_obj(proposal["aspect"])
    urns = [(job, proposal["urn"]), *((dataset, urn) for urn in (*aspect.inputDatasets, *aspect.outputDatasets))]
    urns += [(field, urn) for one in aspect.fineGrainedLineages for urn in (*one.upstreams, *one.downstreams)]
    for respelled, urn in urns:
        try:
            if respelled(urn) != urn:
                yield f"The client spells {urn} as {respelled(urn)}"
        except InvalidUrnError:
            yield f"The client cannot parse {urn}"
    if not MetadataChangeProposalWrapper(entityType="dataJob", entityUrn=proposal["urn"], aspect=aspect).validate():
        yield f"The aspect of {proposal['urn']} is not valid"


if __name__ == "__main__":
    asked = json.load(sys.stdin)
    answers = {
        "version": version("acryl-datahub"),
        "faults": [fault for proposal in asked["proposals"] for fault in faults(proposal)],
        "urns": [make_schema_field_urn(make_dataset_urn(*place), column) for *place, column in asked["columns"]],
    }
    print(json.dumps(asked | answers, indent=1, ensure_ascii=False))
