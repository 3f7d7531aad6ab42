"""Ties each version of a policy to the policy, so that its history outlasts a change of name."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("review", "0005_notifications")]

    operations = [
        migrations.AddField(
            "policyversion",
            "policy",
            models.ForeignKey("review.policy", models.SET_NULL, null=True, related_name="versions"),
        ),
    ]
