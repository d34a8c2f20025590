"""Who is told of what, and how often."""

from datetime import timedelta

import pytest
from django.utils import timezone
from msgspec.structs import replace

from appliance.service.alerts.models import Alert, Delivery
from appliance.service.archive.models import Story
from appliance.service.clock import HOUR, MINUTE
from appliance.service.publishing import storing
from appliance.timeline import Repeat, Segment, Timeline, join
from tests.service.builders import (
    MATCH,
    QUAKE,
    STRIKE,
    T0,
    air,
    bulletin,
    client,
    mailbox,
    person,
    profile,
    story,
    words,
)

DISASTER = "medtop:03000000"


def text(message):
    return message.get_body(("plain",)).get_content()


def link(message):
    return next(line for line in text(message).splitlines() if "/stories/" in line)


def test_an_alert_says_all_that_the_reader_needs():
    profile(person(zone="Asia/Tokyo"), "Açores", text="sismos")
    storing.programme(storing.channel("rtp1", "RTP 1"), "Telejornal", T0, T0 + HOUR)
    air(story(QUAKE, topics=[DISASTER], title="Terra treme"))
    (message,) = mailbox()
    assert message["Subject"] == "RTP 1: Terra treme"
    for expected in ("RTP 1 · Telejornal", "05:00 JST", QUAKE, "Matching words: sismo", "disaster", "(90%)", "Açores"):
        assert expected in text(message)
    assert client().get(link(message)).status_code == 200


def test_mail_is_in_the_reader_s_language():
    profile(person(language="pt"), text="sismo")
    air(story(QUAKE))
    assert "Ver a notícia" in text(mailbox()[0])


def test_one_alert_a_story_a_person_however_many_profiles_match():
    user = person()
    profile(user, "First", text="sismo")
    profile(user, "Second", topics=[DISASTER], delivery="digest")
    profile(text="Açores")
    air(story(QUAKE, topics=[DISASTER]))
    own = [message for message in mailbox() if message["To"] == user.email]
    assert (len(mailbox()), len(own)) == (2, 1)
    assert "First, Second" in text(own[0])


@pytest.mark.parametrize("kind", ["filler", "advert"])
def test_no_alert_for_fillers_and_adverts(kind):
    profile(text="sismo")
    air(story(QUAKE, kind=kind))
    assert not Alert.objects.exists()


def test_storing_a_part_twice_or_reprocessing_alerts_nobody_again_and_the_link_survives():
    profile(text="greve")
    first = bulletin(QUAKE, STRIKE)
    air(first)
    air(first)
    (message,) = mailbox()
    storing.clear(storing.channel("rtp1"), T0, first.end)
    air(story(f"{QUAKE} {STRIKE}", title="One story now"), run="again")
    assert len(mailbox()) == Story.objects.count() == 1
    assert "One story now" in client().get(link(message)).text


def test_paused_profiles_and_suspended_people_get_nothing():
    profile(text="sismo", paused=True)
    user = profile(text="sismo").user
    user.is_active = False
    user.save()
    air(story(QUAKE))
    assert not Alert.objects.exists()


def test_a_report_run_again_alerts_only_those_who_were_not_told():
    early = profile(text="sismo").user
    air(story(f"{QUAKE} {STRIKE}"))
    late = profile(text="sismo").user
    air(story(f"Voltamos agora ao tema. {QUAKE} {STRIKE}", T0 + HOUR), "rtp3")
    air(story(f"{QUAKE} {STRIKE}", T0 + 2 * HOUR))
    assert (early.alerts.count(), late.alerts.count()) == (1, 1)
    air(story("O sismo de ontem nos Açores teve hoje uma réplica, sem feridos nem novos estragos.", T0 + 3 * HOUR))
    assert (early.alerts.count(), late.alerts.count()) == (2, 2)


def test_a_repeat_is_known_by_its_sound_even_if_its_words_were_heard_differently():
    user = profile(text="sismo").user
    air(story(QUAKE))
    again = story("Sismo ouvido com outras palavras quaisquer desta vez", T0 + HOUR)
    air(replace(again, repeats=(Repeat(T0 + HOUR, again.end, T0),)))
    assert user.alerts.count() == 1
    assert Story.objects.order_by("id").last().repeat_of


def test_words_alert_on_air_and_the_finished_story_does_not_alert_again():
    profile(text="ilha Terceira")
    whole = story(QUAKE, title="Finished")
    air(words("Um sismo de magnitude cinco abalou esta manhã a ilha"))
    assert not mailbox()
    air(words(" ".join(QUAKE.split()[10:]), T0 + 4000))
    (message,) = mailbox()
    assert message["Subject"] == "On air now on rtp1: ilha Terceira"
    assert link(message).endswith(f"&at={T0 + 3600}")
    air(Timeline(whole.end, stories=whole.stories))
    assert len(mailbox()) == 1
    assert "Finished" in client().get(link(message)).text


def test_a_mention_in_the_headlines_does_not_use_up_the_alert():
    user = profile(text="sismo").user
    headlines = story("A seguir o sismo e o futebol.", kind="filler")
    air(replace(headlines, stories=()))
    air(words(QUAKE, headlines.end))
    assert user.alerts.count() == 1
    air(Timeline(headlines.end, stories=headlines.stories))
    assert [alert.instant for alert in user.alerts.order_by("id")] == [T0 + 1200, headlines.end + 400]


def test_headlines_that_played_a_report_s_own_sound_do_not_use_up_its_alert():
    user = profile(text="sismo").user
    air(words(QUAKE))
    air(story(QUAKE, kind="filler"))
    report = story(QUAKE, T0 + MINUTE)
    air(replace(report, repeats=(Repeat(T0 + MINUTE, report.end, T0),)))
    assert user.alerts.count() == 2


def test_profiles_that_words_cannot_decide_wait_for_the_end():
    waiting = [profile(topics=[DISASTER]), profile(text="sismo", exclude="futebol"), profile(channels=["rtp1"])]
    excluded = profile(text="sismo", exclude="casas")
    whole = story(QUAKE, topics=[DISASTER])
    air(words("Um sismo de magnitude cinco"))
    assert not Alert.objects.exists()
    air(whole)
    assert [one.user.alerts.count() for one in (*waiting, excluded)] == [1, 1, 1, 0]


def test_words_in_a_break_or_aired_before_wait_to_be_known_as_adverts():
    profile(text="Benfica")
    air(Timeline(T0, segments=(Segment(T0 - 3000, T0, "jingle", "break"),)))
    air(words(MATCH))
    part = words(MATCH, T0 + HOUR)
    air(replace(part, repeats=(Repeat(T0 + HOUR, part.end, T0),)))
    assert not Alert.objects.exists()
    air(
        Timeline(T0, segments=tuple(Segment(at, at + 3000, "jingle", "break") for at in (T0 - 5 * MINUTE, T0 - 4000))),
        "sic",
    )
    air(words(MATCH), "sic")
    assert Alert.objects.count() == 1


def test_one_doubtful_mention_does_not_alert_but_two_do():
    user = profile(text="sismo").user
    air(story(QUAKE, doubtful=["sismo"]))
    assert not user.alerts.exists()
    air(story("O sismo foi forte e o sismo assustou.", T0 + HOUR, doubtful=["sismo"]))
    assert user.alerts.count() == 1


def test_a_digest_waits_for_its_hour_and_holds_every_story():
    profile(person(zone="Europe/Madrid", digest_hour=7), text="sismo, greve", delivery="digest")
    air(bulletin(QUAKE, STRIKE, MATCH))
    assert not mailbox()
    for delivery in Delivery.objects.all():
        assert f"{delivery.due.astimezone(delivery.alert.user.tzinfo):%H:%M}" == "07:00"
        assert timedelta() < delivery.due - timezone.now() <= timedelta(hours=25)
    Delivery.objects.update(due=timezone.now())
    (message,) = mailbox()
    assert message["Subject"] == "Your digest: 2 stories"
    assert QUAKE in text(message) and STRIKE in text(message)


def test_an_alert_that_has_not_gone_yet_is_dropped_if_its_words_were_an_advert():
    profile(text="Benfica")
    air(words(MATCH))
    air(join([story(MATCH, kind="advert")]))
    assert not mailbox()
    assert Delivery.objects.get().due is None


@pytest.mark.parametrize(("on_air", "at_the_end"), [("none", "mail"), ("digest", "mail"), ("none", "digest")])
def test_a_quiet_profile_that_matches_on_air_does_not_silence_one_that_waits_for_the_end(on_air, at_the_end):
    user = profile(name="Words", text="sismo", delivery=on_air).user
    profile(user, "Topic", topics=[DISASTER], delivery=at_the_end.replace("mail", "immediate"))
    air(words(QUAKE))
    for _ in range(2):
        air(story(QUAKE, topics=[DISASTER]))
    assert [name for _, name in user.alerts.get().profiles] == ["Words", "Topic"]
    assert Delivery.objects.get().way == at_the_end
    assert len(mailbox()) == (at_the_end == "mail")


def test_a_digest_is_settled_whole_or_not_at_all(monkeypatch):
    profile(text="sismo, greve", delivery="digest")
    air(bulletin(QUAKE, STRIKE))
    Delivery.objects.update(due=timezone.now())
    settle = Delivery.settle

    def crash_on_the_second(row, error):
        if Delivery.objects.filter(due=None).exists():
            raise SystemExit
        settle(row, error)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Delivery, "settle", crash_on_the_second)
        mailbox()
    assert [message["Subject"] for message in mailbox()] == ["Your digest: 2 stories"]
