from django.db import models


class Event(models.Model):
    """What the linker remembers of an event. Its stories carry its id."""

    state = models.BinaryField()
    last = models.BigIntegerField(db_index=True)
    opening = models.BigIntegerField(null=True, db_index=True)  # the middle of its first story, as a story's id
