from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("review", "0008_inherited_rulings")]

    operations = [
        migrations.RenameModel("Guess", "LoginAttempt"),
        migrations.RenameModel("Instalment", "DecisionPart"),
    ]
