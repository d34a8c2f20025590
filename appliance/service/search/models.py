"""The two indexes. Both are made from the archive, whenever a story is published."""

from django.db import models

from appliance.service.archive.models import Story


class Entry(models.Model):
    story = models.OneToOneField(Story, models.CASCADE, primary_key=True)
    duration = models.IntegerField()
    document = models.BinaryField()
    terms = models.TextField()  # what the database files it under, with spaces between them


class Unindexed(models.Model):
    """A story that waits for its entry, since an upgrade changed what entries hold."""

    story = models.OneToOneField(Story, models.CASCADE, primary_key=True)


class Meaning(models.Model):
    """Its own ids only grow, which is how a process finds what is new since it last looked."""

    story = models.OneToOneField(Story, models.CASCADE)
    vector = models.BinaryField()
