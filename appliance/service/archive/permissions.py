"""Who may see which story: users, on their teams' channels, and whoever holds an unexpired key to it.

Withdrawn stories are for editors.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.views.decorators.http import require_safe

from appliance import intervals
from appliance.intervals import Span
from appliance.service.accounts import links
from appliance.service.accounts.models import Recipient, User, Viewer
from appliance.service.archive import scope, transcripts
from appliance.service.archive.models import Channel, Clip, Correction, Story
from appliance.service.clock import MINUTE
from appliance.service.threads import pool
from appliance.timeline import Timeline

LONGEST_CLIP_MS = 3 * MINUTE  # of a clip that is not a story's


def channels_of(viewer: Viewer) -> scope.Channels:
    """The ids of the channels that a user, a team, or a profile or report may see, or None for all."""
    names = viewer.channel_names()
    if names is None:
        return None
    with scope.unlimited():
        return frozenset(Channel.objects.filter(name__in=names).values_list("id", flat=True))


def may_see(viewer: Viewer, channel: Channel) -> bool:
    return viewer.may_see(channel.name)


def seen_by(viewer: Viewer) -> AbstractContextManager[None]:
    """Within it, the archive has only their channels."""
    return scope.limited(channels_of(viewer))


def limit_to_channels(respond: Callable[[HttpRequest], HttpResponseBase]) -> Callable[[HttpRequest], HttpResponseBase]:
    """Middleware. A request sees its user's channels, also while its answer is streamed. A stranger sees none."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        channels = _channels_of_request(request)
        with scope.limited(channels):
            response = respond(request)
        if isinstance(response, StreamingHttpResponse) and not isinstance(response, FileResponse):
            response.streaming_content = _streamed(response.streaming_content, channels)  # type: ignore[arg-type]
        return response

    return middleware


def _channels_of_request(request: HttpRequest) -> scope.Channels:
    """One with both a session and somebody else's token sees what both may."""
    users = {user for user in (request.user, request.bearer) if isinstance(user, User)}  # type: ignore[attr-defined]
    limits = [limit for limit in map(channels_of, users) if limit is not None]
    if not users:
        return frozenset()
    return frozenset.intersection(*limits) if limits else None


def _streamed(content: Iterable[bytes], channels: scope.Channels) -> Iterator[bytes]:
    chunks = iter(content)
    while True:
        with scope.limited(channels):
            chunk = next(chunks, None)
        if chunk is None:
            return
        yield chunk


class SignInRequired(Exception):
    """The visitor has to sign in."""


@dataclass(frozen=True)
class Visitor:
    recipient: Recipient  # a user, unless they came by a destination's link
    channel: Channel
    key: str = ""  # set if they came by a signed link alone,
    instant: int = -1  # which opens the story at this instant,
    clip: Span | None = None  # or else this clip

    @classmethod
    def holding(cls, clip: Clip) -> "Visitor":
        """Whoever has a clip's link."""
        return cls(clip.owner, clip.channel, clip.key, clip=(clip.start, clip.end))

    @property
    def suffix(self) -> str:
        """What their links have to carry."""
        return f"?{urlencode({'key': self.key})}" if self.key else ""

    @property
    def sees_withdrawn(self) -> bool:
        return isinstance(self.recipient, User) and self.recipient.is_editor and not self.key and not self.clip

    def story(self, instant: int) -> Story:
        story = Story.at(self.channel, instant)
        if self.key and instant != self.instant and not (story and story.covers(self.instant)):
            raise SignInRequired
        if not story or (story.withdrawn and not self.sees_withdrawn):
            raise Http404
        story.channel = self.channel
        return story

    def admit(self, start: int, end: int) -> None:
        """An interval of media: within one story, a clip that someone has made, or for users, any short one."""
        is_clip = (
            self.clip == (start, end)
            if self.key
            else Clip.objects.filter(channel=self.channel, start=start, end=end).exists()
        )
        if is_clip:
            if self.hidden(start, end):
                raise Http404
            return
        stories = list(Story.during(self.channel, start, end)[:200]) if end > start else []
        whole = next((story for story in stories if story.start <= start and end <= story.end), None)
        if self.key and not (whole and whole.covers(self.instant)):
            raise SignInRequired
        if not (whole or 0 < end - start <= LONGEST_CLIP_MS):
            raise Http404
        if self.sees_withdrawn:
            return
        if any(story.withdrawn for story in stories) or (not whole and self._awaiting_withdrawal(start, end)):
            raise Http404

    def hidden(self, start: int, end: int) -> list[Span]:
        """What they may not see of an interval of channel time, having been withdrawn."""
        if not scope.has(self.channel.pk):  # its withdrawals could not be read
            return [(start, end)]
        if self.sees_withdrawn:
            return []
        stories = Story.during(self.channel, start, end).filter(withdrawn=True).values_list("start", "end")
        spans = [*stories, *intervals.spans_of(self._awaiting_withdrawal(start, end))]
        return intervals.merge(intervals.within(spans, start, end))

    def said(self, start: int, end: int) -> Timeline:
        """The words of an interval, less what is hidden from them."""
        whole = transcripts.read(self.channel, start, end)
        shown = intervals.gaps(self.hidden(start, end), start, end)
        turns = tuple(turn for span in shown for turn in transcripts.between(whole, *span).turns)
        speaking = {turn.speaker for turn in turns}
        return Timeline(end, speakers=tuple(one for one in whole.speakers if one.id in speaking), turns=turns)

    def reaches(self, start: int, end: int) -> bool:
        """Users reach all of a channel's time, and a key only its story or clip."""
        if self.clip:
            return self.clip[0] <= start and end <= self.clip[1]
        story = Story.at(self.channel, self.instant) if self.key else None
        return not self.key or bool(story and not story.withdrawn and story.start <= start and end <= story.end)

    def _awaiting_withdrawal(self, start: int, end: int) -> list[Correction]:
        """While an interval is processed again, it has no story to bear the mark."""
        withdrawals = Correction.in_force(self.channel, start, end).filter(kind=Correction.Kind.WITHDRAWAL)
        return [withdrawal for withdrawal in withdrawals if not Story.at(self.channel, withdrawal.middle)]


def admitted(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """For views that a signed link opens too. They get a Visitor in place of the channel's name."""

    @login_not_required
    @require_safe
    @functools.wraps(view)
    def guarded(request: HttpRequest, channel: str, **path: Any) -> HttpResponseBase:
        try:
            with pool.in_turn(request.path):
                visitor = _visitor(request, channel)
                with timezone.override(visitor.recipient.tzinfo), seen_by(visitor.recipient):
                    return view(request, visitor, **path)
        except SignInRequired:
            return redirect_to_login(request.get_full_path())

    return guarded


def _visitor(request: HttpRequest, channel: str) -> Visitor:
    if isinstance(request.user, User):
        return Visitor(request.user, get_object_or_404(Channel, name=channel))
    key = request.GET.get("key", "")
    if (clip := Clip.opened_by(key)) and clip.channel.name == channel:
        return Visitor.holding(clip)
    holder = links.story_holder(key, channel)
    if not holder:
        raise SignInRequired
    recipient, instant = holder
    with seen_by(recipient):  # a key opens no more than its owner may see now
        return Visitor(recipient, get_object_or_404(Channel, name=channel), key, instant)
