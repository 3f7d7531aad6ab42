"""Sums up the edges that are there already. The worker fills the other summaries by itself."""

from django.db import migrations

FILL = """
INSERT INTO lineage_tally (job_id, status, edges, changed, by_model, least_confidence, since)
SELECT job_id, status, count(*), count(*) FILTER (WHERE status = 'pending' AND prior_id IS NOT NULL),
       count(*) FILTER (WHERE origin = 'model'), min(confidence), min(changed_at)
FROM lineage_relationship GROUP BY job_id, status
"""


class Migration(migrations.Migration):
    dependencies = [("lineage", "0005_summaries")]
    operations = [migrations.RunSQL(FILL, "DELETE FROM lineage_tally")]
