"""The two indexes. Both are made from the archive, whenever a story is published."""

from django.db import models

from appliance.service.archive.models import Story


class Entry(models.Model):
    story = models.OneToOneField(Story, models.CASCADE, primary_key=True)
    duration = models.IntegerField()
    terms = models.TextField()  # in order, with spaces between them


class Meaning(models.Model):
    """Its own ids only grow, which is how a process finds what is new since it last looked."""

    story = models.OneToOneField(Story, models.CASCADE)
    vector = models.BinaryField()
