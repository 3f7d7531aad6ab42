"""Gives each tally the least id of its edges."""

from django.db import migrations

FILL = """
UPDATE lineage_tally SET first = found.id
FROM (SELECT job_id, status, min(id) AS id FROM lineage_relationship GROUP BY job_id, status) AS found
WHERE found.job_id = lineage_tally.job_id AND found.status = lineage_tally.status
"""


class Migration(migrations.Migration):
    dependencies = [("lineage", "0010_floors")]
    operations = [migrations.RunSQL(FILL, migrations.RunSQL.noop)]
