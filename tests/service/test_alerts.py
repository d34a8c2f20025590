"""Who is told of what, and how often."""

from datetime import timedelta

import pytest
from django.utils import timezone
from msgspec.structs import replace

from appliance.service.alerts import content
from appliance.service.alerts.forms import SettingsForm
from appliance.service.alerts.models import Alert, Delivery
from appliance.service.archive.models import Story
from appliance.service.clock import HOUR, MINUTE
from appliance.service.editing.corrections import StoryEditor
from appliance.service.profiles.models import Profile
from appliance.service.publishing import storage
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
    storage.programme(storage.channel("rtp1", "RTP 1"), "Telejornal", T0, T0 + HOUR)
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
    assert "Título e resumo automáticos" in text(mailbox()[0])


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
    storage.clear(storage.channel("rtp1"), T0, first.end)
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


def test_a_possible_mention_says_what_was_heard_and_a_profile_can_leave_it_out():
    user = profile(names=["Daniel Okafor"]).user
    strict = profile(names=["Daniel Okafor"], only_sure=True).user
    air(story("Reporting from Lagos, Daniel Ockeffer.", language="en", doubtful=["Ockeffer."]))
    (message,) = mailbox()
    assert message["To"] == user.email and message["Subject"].startswith("[Possible mention] ")
    assert "Possible mention. Heard as “Daniel Ockeffer”" in text(message)
    assert not strict.alerts.exists()


REPORT = f"{QUAKE} Os bombeiros de Angra retiraram doze famílias durante a madrugada, disse Rui Sá."


@pytest.mark.parametrize(
    ("again", "new"),
    [
        (f"{REPORT} Morreram catorze crianças.", ["Morreram catorze crianças."]),
        (f"{REPORT} O aeroporto está fechado.", ["O aeroporto está fechado."]),
        (
            f"{REPORT.replace('doze', 'trinta')} Não há registo de vítimas.",
            ["Os bombeiros de Angra retiraram trinta famílias durante a madrugada, disse Rui Sá."],
        ),
        (f"{REPORT} Não há registo de vítimas.", None),
        (f"{REPORT.replace('doze', '12')} Não há registo de vítimas. Voltamos já a seguir.", None),
        (f"Regressamos ao abalo nas ilhas. {REPORT} Não há registo de vítimas.", None),
        (f"{REPORT.replace('Angra retiraram', 'Angla retirarão')} Não a registro de vítimas.", None),
        (REPORT, None),
    ],
)
def test_a_report_that_airs_again_with_new_facts_is_an_update_and_a_true_repeat_is_silent(again, new):
    user = profile(text="sismo").user
    air(story(f"{REPORT} Não há registo de vítimas."))
    for hours in (1, 2):
        air(words(again, T0 + hours * HOUR))
        air(story(again, T0 + hours * HOUR))
    assert [told.news for told in content.latest(user, None)[0]] == ([new, []] if new else [[]])
    updates = [message for message in mailbox() if "[Update] " in message["Subject"]]
    assert [f"New since your last alert: {new[0]}" in text(message) for message in updates] == [True] * bool(new)


def test_a_sentence_that_the_recogniser_skipped_the_first_time_is_not_new():
    user = profile(text="sismo").user
    first = story(REPORT)
    (said,) = first.turns
    air(replace(first, turns=(replace(said, words=said.words[:13] + said.words[17:]),)))
    air(story(REPORT, T0 + HOUR), "sic")
    assert user.alerts.count() == 1


def test_a_report_whose_sound_is_replayed_is_an_update_for_what_follows_it():
    user = profile(text="sismo").user
    first = story(REPORT)
    air(first)
    again = story(f"{REPORT.replace('doze', 'onze')} Morreram catorze crianças.", T0 + HOUR)
    air(replace(again, repeats=(Repeat(T0 + HOUR, first.end + HOUR, T0),)))
    assert content.latest(user, None)[0][0].news == ["Morreram catorze crianças."]


@pytest.mark.parametrize(
    ("again", "withdrawn"),
    [
        ("A polícia deteve um homem {} Pedimos desculpa por ter divulgado um nome errado.", False),
        ("A polícia deteve Abel Fontes {} Pedimos desculpa pela qualidade das imagens.", True),
        ("A polícia deteve Abel Fontis {} O julgamento começa em março.", True),
        ("{}", True),
    ],
)
def test_a_withdrawn_report_that_is_retold_without_the_name_is_visible(again, withdrawn):
    rest = "esta manhã em Setúbal, por suspeita de ter ateado o incêndio que destruiu uma fábrica de cortiça."
    (first,) = air(story(f"A polícia deteve Abel Fontes {rest}"))
    StoryEditor(person("editor"), first.channel).withdraw(first)
    assert [one.withdrawn for one in air(story(again.format(rest), T0 + HOUR))] == [withdrawn]


@pytest.mark.parametrize("change", [{"paused": True}, {"delivery": "none"}, None])
def test_a_digest_does_not_go_once_its_profile_is_paused_silenced_or_deleted(change):
    profile(text="sismo", delivery="digest")
    air(story(QUAKE))
    Profile.objects.update(**change) if change else Profile.objects.all().delete()
    Delivery.objects.update(due=timezone.now())
    assert not mailbox()


def test_a_digest_that_is_waiting_moves_to_the_new_hour():
    user = profile(person(digest_hour=7, zone="UTC"), text="sismo", delivery="digest").user
    air(story(QUAKE))
    form = SettingsForm({"zone": "Asia/Tokyo", "wants_mail": True, "digest_hour": 18}, instance=user)
    assert form.is_valid() and form.save()
    assert Delivery.objects.get().due.hour == 9


def test_not_relevant_lowers_the_hit_rate_and_the_form_suggests_what_to_leave_out():
    mine = profile(text="Porto")
    air(story("O Porto venceu o campeonato de futebol com dois golos."))
    air(story("A câmara do Porto aprovou o orçamento e o campeonato de vela.", T0 + HOUR))
    message = next(message for message in mailbox() if "futebol" in text(message))
    address = next(line for line in text(message).splitlines() if line.startswith("Not relevant: ")).split()[-1]
    assert client().get(address).status_code == 200 and not Alert.objects.filter(relevant=False).exists()
    assert client().post(address[:-1]).status_code == 404
    assert "Marked as not relevant" in client().post(address).text
    reader, page = client(mine.user), f"/profiles/{mine.pk}/"
    assert "Hit rate: 50%" in reader.get("/profiles/").text
    suggested = reader.get(page).context["suggestions"]
    assert suggested and set(suggested) <= {"venceu", "futebol", "golos", "dois"}
    fields = {"name": "Watch", "text": "Porto", "topics_join": "any", "join": "all", "delivery": "immediate"}
    reader.post(page, {**fields, "suggested": suggested[:1], "save": ""})
    assert Profile.objects.get().exclude == suggested[0]
    rejected = {"alert": Alert.objects.get(relevant=False).pk, "relevant": ""}
    client("editor").post("/profiles/alerts/", rejected)
    assert "Marked as not relevant" in reader.get("/profiles/alerts/").text
    assert "Marked as not relevant" not in reader.post("/profiles/alerts/", rejected, follow=True).text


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
