from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("review", "0007_fill_policy_versions")]

    operations = [
        migrations.AddField(
            model_name="ruling",
            name="inherited",
            field=models.BooleanField(
                default=False, db_default=False, help_text="Copied from an edge that this replaced."
            ),
        ),
    ]
