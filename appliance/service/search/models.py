"""The two indexes. Both are made from the archive, whenever a story is published."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

from appliance.service.archive.models import Story


def short_pairs(terms: Sequence[str]) -> set[str]:
    """Neighbours as one term, for PostgreSQL. GIN holds no positions, and short words are in nearly every story."""
    return {f"1{first}{second[2:]}" for first, second in pairwise(terms) if len(first) + len(second) <= 13}


class TermsField(models.TextField):
    """Terms in order: text under an FTS5 index in SQLite, a tsvector under a GIN index in PostgreSQL."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "tsvector" if connection.vendor == "postgresql" else "text"

    def from_db_value(self, value: str, expression: object, connection: BaseDatabaseWrapper) -> str:
        """So that a row can be copied into a database of the other kind."""
        if connection.vendor != "postgresql":
            return value
        lexemes = (lexeme.split(":") for lexeme in value.split() if ":" in lexeme)
        placed = sorted((int(place), term.strip("'")) for term, places in lexemes for place in places.split(","))
        return " ".join(term for _, term in placed)

    def get_db_prep_value(self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False) -> str:
        if connection.vendor != "postgresql":
            return value
        positions = defaultdict(list)
        for position, term in enumerate(value.split(), 1):
            positions[term].append(str(position))
        placed = (f"{term}:{','.join(places)}" for term, places in positions.items())
        return " ".join([*placed, *short_pairs(value.split())])


class Entry(models.Model):
    story = models.OneToOneField(Story, models.CASCADE, primary_key=True)
    duration = models.IntegerField()
    terms = TermsField()


class Meaning(models.Model):
    """Its own ids only grow, which is how a process finds what is new since it last looked."""

    story = models.OneToOneField(Story, models.CASCADE)
    vector = models.BinaryField()
