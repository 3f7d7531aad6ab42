from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("lineage", "0002_search_indexes")]

    operations = [migrations.RenameModel("GlueRun", "Run")]
