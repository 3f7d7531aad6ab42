from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("lineage", "0021_removals")]

    operations = [
        migrations.RenameModel("Disturbance", "TagInvalidation"),
        migrations.RenameModel("Holding", "PropagatedTag"),
        migrations.RenameModel("Tally", "EdgeSummary"),
        migrations.RenameModel("Sighting", "LatestObservation"),
        migrations.RenameModel("Memo", "ReaderState"),
        migrations.RenameModel("Step", "RunStep"),
        migrations.RenameModel("Inquiry", "ModelRequest"),
        migrations.RenameModel("Reply", "ModelReply"),
        migrations.RenameModel("Listing", "CatalogListing"),
        migrations.RenameModel("ScanLine", "ScanLogLine"),
    ]
