"""One package for each place that lineage comes from. `lineage.ingest.connector` says how to write another."""

CONNECTORS = {
    "glue": "lineage.connectors.glue.connector.GlueConnector",
    "catalog": "lineage.connectors.glue.connector.CatalogConnector",
    "iceberg": "lineage.connectors.iceberg.connector.IcebergConnector",
    "dms": "lineage.connectors.dms.connector.DmsConnector",
    "firehose": "lineage.connectors.firehose.connector.FirehoseConnector",
    "redshift": "lineage.connectors.redshift.connector.RedshiftConnector",
    "athena": "lineage.connectors.athena.connector.AthenaConnector",
    "stepfunctions": "lineage.connectors.stepfunctions.connector.StepFunctionsConnector",
    "emr": "lineage.connectors.emr.connector.EmrConnector",
    "quicksight": "lineage.connectors.quicksight.connector.QuickSightConnector",
    "sagemaker": "lineage.connectors.sagemaker.connector.SageMakerConnector",
    "lakeformation": "lineage.connectors.lakeformation.connector.LakeFormationConnector",
    "datazone": "lineage.connectors.datazone.connector.DataZoneConnector",
    "folder": "lineage.connectors.folder.connector.FolderConnector",
    "openlineage": "lineage.connectors.openlineage.connector.OpenLineageConnector",
    "spline": "lineage.connectors.spline.connector.SplineConnector",
}
"""The registry: each connector's name and class. A scan runs its connectors in this order."""
