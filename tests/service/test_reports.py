"""Reports: collecting, editing and handing over."""

import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from appliance.capture.tape import Tape
from appliance.service import clock
from appliance.service.accounts.models import Team, Token, User
from appliance.service.accounts.throttle import Limit
from appliance.service.archive.models import Clip, Story
from appliance.service.clock import DAY, HOUR, MINUTE
from appliance.service.live.models import Cursor
from appliance.service.reports import forms, selection
from appliance.service.reports.models import Item, Mailing, Report
from appliance.service.retention import recordings, text
from appliance.service.setup import host
from appliance.timeline import Story as Record
from appliance.timeline import Timeline
from tests.service.builders import MATCH, QUAKE, STRIKE, T0, air, client, collected, mailbox, person, story, turn
from tests.service.desk import page_of, serving, tape, withdraw
from tests.service.forms import Form
from tests.service.test_screen import with_screen

JAPANESE = "東京で強い地震がありました"
HOSTILE = '=1+1 <b>x</b> #panic("ran") *y* $z$ @a \\'


class Api:
    def __init__(self, user):
        self.client = client(headers={"Authorization": f"Bearer {Token.issue(user)}"})

    def __call__(self, method, path, status=200, **body):
        answer = getattr(self.client, method)(f"/api/v1/{path}", body, content_type="application/json")
        assert answer.status_code == status, answer.text
        return answer.json() if answer.content else None


def three(user=None, **fields):
    """A report of a quake, a strike and a match, an hour apart; its items; and their stories."""
    stories = [air(story(said, T0 + n * HOUR))[0] for n, said in enumerate((QUAKE, STRIKE, MATCH))]
    return *collected(user or person(), *stories, **fields), stories


def headlines(report):
    return [entry.headline.split()[1] for entry in forms.ReportForm(None, report, report.owner).entries]


def printed(data):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages).split())


def plain(message):
    return message.get_body(["plain"]).get_content()


def links(message):
    return re.findall(r"/shared/items/\S+", plain(message))


def handed_over(report, user):
    """All that the report gives out, as one text."""
    browser, page = client(user), report.get_absolute_url()
    browser.post(f"{page}send/", {"to": "ana@example.org", "days": 1})
    texts = [browser.get(page + name).text for name in ("", "send/", "report.csv")]
    texts += [str(Api(user)("get", f"reports/{report.pk}")), printed(browser.get(f"{page}report.pdf").content)]
    return [*texts, plain(mailbox()[-1])]


def test_a_report_is_collected_ordered_written_and_sent_and_its_link_plays(site):
    channel = tape(0, 4)
    air(story(QUAKE))
    air(story(STRIKE, T0 + HOUR))
    air(story("A greve dos médicos acabou.", T0 + 2 * HOUR))
    user = person()
    clip = Clip.objects.create(owner=user, channel=channel, start=T0 + 2000, end=T0 + 4000, title="Na Terceira")
    with serving(site) as address, page_of(client(user), address) as page:
        page.goto("/search/?q=sismo")
        page.get_by_role("link", name="Add to a report").click()
        page.get_by_label("Name of your first report").fill("Manhã")
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="Added to “Manhã”: 1 item.")).to_be_focused()
        for url, link, count in (
            ("/search/?q=greve", "Add all", "2 items"),
            (clip.get_absolute_url(), "Add to", "1 item"),
        ):
            page.goto(url)
            page.get_by_role("link", name=link).press("Enter")
            expect(page.get_by_role("button", name="Add", exact=True)).to_be_focused()
            page.keyboard.press("Enter")
            expect(page.get_by_role("link", name=count)).to_be_visible()

        page.set_viewport_size({"width": 360, "height": 700})
        page.get_by_role("link", name="Reports").click()
        page.get_by_role("link", name="Manhã").click()
        page.get_by_label("Headline 1").fill("Terra treme")
        page.get_by_label("Note 4").fill("Ouvir o fim")
        page.get_by_role("group", name="Item 4").get_by_role("button", name="Move up").press("Enter")
        for place in (3, 2):  # the focus follows the item
            expect(
                page.get_by_role("group", name=f"Item {place}").get_by_role("button", name="Move up")
            ).to_be_focused()
            page.keyboard.press("Enter")
        expect(page.get_by_label("Note 1")).to_have_value("Ouvir o fim")
        page.wait_for_load_state()  # the field is there before its style sheet
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.get_by_role("link", name="Send…").click()
        page.get_by_label("Send to").fill("Ana Sá <ana@example.org>")
        page.get_by_role("button", name="Send", exact=True).click()
        expect(page.locator("#mailings")).to_contain_text("On its way")
        pdf = page.request.get(page.url.replace("send/", "report.pdf")).body()

        with ThreadPoolExecutor() as outside:  # Django refuses queries from the browser's event loop
            (message,) = outside.submit(mailbox).result()
        assert (message["To"], message["Subject"], message["Reply-To"]) == ("ana@example.org", "Manhã", user.email)
        in_order = r"Na Terceira.*Ouvir o fim.*Terra treme.*médicos acabou.*Os professores"
        assert re.search(in_order, plain(message), re.DOTALL) and re.search(in_order, printed(pdf))
        assert PdfReader(io.BytesIO(pdf)).pages[0].images
        page.context.clear_cookies()
        page.goto(links(message)[0])
        expect(page.get_by_role("heading", level=1)).to_have_text("Na Terceira")
        page.get_by_text("abalou").click()
        page.wait_for_function("() => player.ended || player.error")
        assert page.evaluate("player.currentTime") == pytest.approx(2, abs=0.2)


def test_the_api_does_it_all_and_a_repeat_acts_once():
    user = person()
    stories = [air(story(said, T0 + n * HOUR))[0] for n, said in enumerate((QUAKE, STRIKE, MATCH))]
    api = Api(user)
    for _ in range(2):
        path = f"reports/{api('post', 'reports', 201, name='Manhã')['id']}"
    for _ in range(2):
        api("post", f"{path}/items", story=f"rtp1/{stories[1].middle}", search={"q": "salários"})
        strike, quake, match = api("post", f"{path}/items", search={"sort": "oldest"})["items"]
    assert "melhores salários" in strike["quotes"][0] and quake["summary"] == QUAKE and not quake["link"]
    api("patch", f"{path}/items/{match['id']}", headline="Golos", note="Ver", position=1)
    api("delete", f"{path}/items/{strike['id']}", 204)
    for _ in range(2):
        sent = api("post", f"{path}/send", to=["ana@example.org", "ANA@example.org"], days=2)
    assert [item["headline"][:8] for item in sent["items"]] == ["Golos", "Um sismo"] and len(mailbox()) == 1
    assert api("patch", path, sort="oldest", note="Bom dia")["items"][0]["id"] == quake["id"]
    rows = list(csv.DictReader(io.StringIO(api.client.get(f"/api/v1/{path}/report.csv").content.decode("utf-8-sig"))))
    assert [(row["position"], row["note"], row["url"]) for row in rows][1] == ("2", "Ver", sent["items"][0]["link"])
    assert [(one["name"], one["note"]) for one in api("get", "reports")["results"]] == [("Manhã", "Bom dia")]
    assert api("get", "clips")["results"] == [] and api("get", path)["mails"][0]["sent"]
    Api(person("operator"))("get", path, 404)
    api("delete", path, 204)
    assert not Clip.objects.exists()


def test_accents_and_japanese_print_and_what_users_write_stays_text():
    user = person()
    report, (item,) = collected(user, *air(story(JAPANESE, language="ja")), name="Eleição\u202e às três")
    browser, page = client(user), report.get_absolute_url()
    Form(browser, page, "data-guarded").press("Save", {f"headline_{item.pk}": HOSTILE, f"note_{item.pk}": HOSTILE})
    edit, preview, table, _, pdf, mail = handed_over(report, user)
    assert pdf.count(HOSTILE) == mail.count(HOSTILE) == 2 and "Eleição às três" in pdf and JAPANESE in pdf
    assert "<b>" not in edit + preview + mailbox()[0].get_body(["html"]).get_content()
    assert next(csv.DictReader(io.StringIO(table)))["note"] == f"'{HOSTILE}"
    fonts = PdfReader(io.BytesIO(browser.get(f"{page}report.pdf").content)).pages[0]["/Resources"]["/Font"]
    assert any("IPA" in font["/BaseFont"] for font in fonts.values())


def test_what_was_only_shown_is_not_quoted_as_said():
    air(with_screen(story(QUAKE), ("ticker", "Papa apela à paz no Sudão")))
    user = person()
    client(user).post("/reports/add/?search=q%3DSudão", {"name": "Manhã"})
    _page, _preview, *handed = handed_over(Report.objects.get(), user)
    assert all("On screen: Papa apela à paz no Sudão" in given for given in handed)


def test_a_withdrawn_item_says_nothing_until_it_is_restored():
    editor = person("editor")
    report, items, stories = three(editor)
    Item.objects.filter(pk=items[1].pk).update(note="Sobre a greve")
    assert all("greve" in given for given in handed_over(report, editor))
    link = links(mailbox()[0])[1]
    client(editor).post(f"{report.get_absolute_url()}send/", {"to": "rui@example.org", "days": 1})
    withdraw(stories[1])
    assert "greve" not in plain(mailbox()[1])  # it was waiting
    Mailing.objects.all().delete()
    assert all("sismo" in given and "greve" not in given for given in handed_over(report, editor))
    assert client().get(link).status_code == client(editor).get(items[1].get_absolute_url()).status_code == 404
    Api(editor)("post", f"reports/{report.pk}/items", 422, story=f"rtp1/{stories[1].middle}")
    Api(editor)("patch", f"reports/{report.pk}/items/{items[1].pk}", 422, note="Outra")
    Form(client(editor), report.get_absolute_url(), "data-guarded").press("Save")
    Story.objects.update(withdrawn=False)
    assert "Sobre a greve" in client(editor).get(report.get_absolute_url()).text


@pytest.mark.parametrize("how", ["revoked", "expired", "removed", "deleted", "suspended"])
def test_a_link_ends_and_waiting_mail_does_not_go(how):
    user = person()
    report, (item,) = collected(user, *air(story(QUAKE)))
    api, path = Api(user), f"reports/{report.pk}"
    link = api("post", f"{path}/send", to=["ana@example.org"])["items"][0]["link"]
    assert "sismo" in client().get(link).text
    {
        "revoked": lambda: api("delete", f"{path}/links", 204),
        "expired": lambda: Clip.objects.update(expires=clock.now()),
        "removed": lambda: api("delete", f"{path}/items/{item.pk}", 204),
        "deleted": lambda: api("delete", path, 204),
        "suspended": lambda: User.objects.update(is_active=False),
    }[how]()
    assert client().get(link).status_code == 404 and mailbox() == []
    assert not Mailing.objects.exclude(due=None).exists()


def test_a_later_mail_does_not_shorten_the_links_of_an_earlier_one():
    report, *_ = three()
    report.share(30)
    before = list(Clip.objects.order_by("pk").values_list("key", "expires"))
    report.share(1)
    assert list(Clip.objects.order_by("pk").values_list("key", "expires")) == before


def test_what_a_report_uses_is_kept_while_it_is_opened():
    channel = tape(0, 4)
    Cursor.objects.create(channel=channel, start=0, heard=clock.now(), settled=clock.now())
    user = person()
    report, _ = collected(user, *air(story("Um sismo abalou")))

    def after_a_month(is_opened):
        Clip.objects.update(used=clock.now() - 31 * DAY)
        if is_opened:
            client(user).get(report.get_absolute_url())
        recordings.expire_tape(channel, T0 + DAY)
        text.expire(channel, T0 + DAY)
        return len(list(Tape(host().data, "rtp1").scan(T0, T0 + 8000))), Story.objects.count(), Item.objects.count()

    assert after_a_month(is_opened=True) == (1, 1, 1)
    assert after_a_month(is_opened=False) == (0, 0, 0)


def test_a_team_shares_a_report_within_its_channels_and_keeps_it_when_its_owner_goes():
    owner, colleague = person(), person()
    team = Team.objects.create(name="Desk")
    team.members.add(owner, colleague)
    Team.objects.create(name="All").members.add(owner)
    (quake,), (strike,) = air(story(QUAKE)), air(story(STRIKE), "sic")
    report, _ = collected(owner, quake, strike)
    path = f"reports/{report.pk}"
    Api(colleague)("get", path, 404)
    Api(owner)("patch", path, team="Desk")
    hidden, shown = (item["link"] for item in Api(colleague)("post", f"{path}/send")["items"])
    Team.objects.filter(pk=team.pk).update(limited=True, channels=["sic"])
    assert "does not have this channel" in str(Api(owner)("post", f"{path}/items", 422, story=f"rtp1/{quake.middle}"))
    assert len(Api(owner)("post", f"{path}/items", search={})["items"]) == 1
    for user in (owner, colleague):
        Mailing.objects.all().delete()
        assert all("greve" in given and "sismo" not in given for given in handed_over(report, user))
    owner.delete()
    assert [client().get(link).status_code for link in (hidden, shown)] == [404, 200]
    Api(colleague)("delete", path, 204)
    assert not Clip.objects.exists()


def test_an_older_copy_of_the_page_reverts_nothing_and_loses_no_typing():
    report, (quake, strike, match), _ = three()
    browser, page = client(report.owner), report.get_absolute_url()
    older, newer = (Form(browser, page, "data-guarded") for _ in range(2))
    newer.press("Save", {f"note_{quake.pk}": "Deles", "action": f"remove-{match.pk}"})
    (late,) = selection.Selection(*air(story("Uma cheia no Douro.", T0 + 5 * HOUR)), None, None).add_to(report)
    Item.objects.filter(pk=late.pk).update(note="Nova")
    answer = older.press("Save", {f"note_{strike.pk}": "Minha", f"note_{match.pk}": "Perdida?"})
    assert "You wrote in it: “Perdida?”" in answer.text
    older.after(answer, "data-guarded").press("Save")
    assert [item.note for item in report.items()] == ["Deles", "Minha", "Nova"]
    assert "Somebody has changed this" in older.press("Save", {f"note_{quake.pk}": "Outra"}).text

    form = Form(browser, page, "data-guarded")
    for _ in range(2):
        form.press("Save", action=f"down-{quake.pk}")
    assert headlines(report) == ["professores", "sismo", "cheia"]


def test_a_headline_follows_its_story_until_it_is_rewritten():
    report, (_, strike, _), _ = three()
    page = Form(client(report.owner), report.get_absolute_url(), "data-guarded")
    page.press("Save", {f"headline_{strike.pk}": "Escolas\r\nfechadas"})
    Story.objects.update(title="Título corrigido")
    assert headlines(report) == ["corrigido", "fechadas", "corrigido"]


def test_of_a_very_long_story_the_half_hour_around_the_mention_is_taken():
    turns = turn("Começa o debate", T0), turn("Falemos do orçamento", T0 + 50 * MINUTE)
    air(Timeline(T0 + 2 * HOUR, turns=turns, stories=(Record(T0, T0 + 2 * HOUR, "story", "Debate"),)))
    report, _ = collected(user := person())
    (item,) = Api(user)("post", f"reports/{report.pk}/items", search={"q": "orçamento"})["items"]
    clip = Clip.objects.get()
    assert clip.duration == Clip.LONGEST_MS and clip.covers(T0 + 50 * MINUTE) and "orçamento" in item["quotes"][0]


@pytest.mark.parametrize(
    "typed",
    [
        "ana@example.org, RUI@example.org,",
        "ana@example.org\r\n\r\nrui@example.org\tana@example.org",
        'Sá, Ana <ana@example.org>; "Rui @ casa, Lda" <rui@example.org>',
        "ana@example.org, Rui Sá<rui@example.org>",
    ],
)
def test_addresses_are_read_as_people_paste_them(typed):
    report, _ = collected(person(), *air(story(QUAKE)))
    form = forms.SendForm({"to": typed, "days": 1}, report, report.owner)
    assert form.is_valid() and form.cleaned_data["to"] == ["ana@example.org", "rui@example.org"]


def test_what_cannot_be_done_says_why_and_changes_nothing(monkeypatch):
    report, *_ = three()
    empty, _ = collected(report.owner)
    monkeypatch.setattr(selection, "MOST_ITEMS", 2)
    monkeypatch.setattr(forms, "MAILS_A_SENDER", Limit("report", 2, 60))
    addresses = [f"a{n}@example.org" for n in range(51)]
    refusals = {
        "this would make 3": (f"{empty.pk}/items", {"search": {}}),
        "Choose one story": (f"{empty.pk}/items", {}),
        "letters": (f"{empty.pk}/items", {"search": {"q": "a*"}}),
        "nothing to send": (f"{empty.pk}/send", {"to": addresses[:1]}),
        "“ana” is not an email": (f"{report.pk}/send", {"to": ["ana", "Rui <rui@example.org>"]}),
        "up to 50 addresses": (f"{report.pk}/send", {"to": addresses}),
        "Nothing was sent": (f"{report.pk}/send", {"to": addresses[:3]}),
    }
    api, browser = Api(report.owner), client(report.owner)
    for why, (path, body) in refusals.items():
        assert why in str(api("post", f"reports/{path}", 422, **body))
    for name in ("", "a\0", "a" * 201):
        api("post", "reports", 422, name=name)
    api("post", "reports", 400, name="\ud800")
    assert "this would make 3" in browser.post("/reports/add/?search=", {"name": "Outro"}).text
    assert (Report.objects.count(), Item.objects.count(), Mailing.objects.count()) == (2, 3, 0)
    assert not Clip.objects.exclude(key="").exists()
    for odd in ("story=x", "story=rtp1/²", "clip=²", "clip=", "search=q%3D%2500", "search=" + "a%3D1%26" * 3):
        assert browser.get(f"/reports/add/?{odd}").status_code < 500
