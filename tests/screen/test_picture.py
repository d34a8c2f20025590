"""Generated graphics through a real codec and the real model."""

import random
from dataclasses import replace

import numpy as np
import onnx
import pytest
from pytest import approx

from appliance import hub, wire
from appliance.screen import networks, ocr, tracker, watcher
from benchmarks.screen.clips import read_screen
from benchmarks.screen.layouts import Layout
from benchmarks.screen.programmes import Script, Strap, render

SD = Layout(720, 576, "mpeg2video", True, 12)
HEADLINE = Strap(0.5, 5, "headline", "Seleção já está na final")
NAME = Strap(6, 10, "name", "Conceição Figueira\nMoradora em Évora")
ITEMS = ["Papa apela à paz", "Bolsa sobe 0,8% -- e fecha em alta"]


def news(tmp_path, layout, script, language="pt"):
    render(path := tmp_path / "news.ts", layout, script)
    return [text for text in read_screen(path, language).texts if text.kind != "other"]


@pytest.mark.parametrize(
    "layout",
    [
        replace(SD, animation="wipe", flag=True),
        replace(SD, animation="slide", opacity=0, align=0.5, name_style="comma", headline_on_top=True),
        Layout(640, 360, "libx264", False, 250, animation="fade", two_lines=True, opacity=0.7, name_style="beside"),
        Layout(640, 360, "libx264", False, 50, animation="rise", align=1, shades=(25, 230), role_shades=(235, 75)),
    ],
    ids=["wipe", "no plate", "rare key frames", "a look in two seconds"],
)
def test_each_strap_is_read_once_and_the_logo_and_clock_are_no_news(tmp_path, layout):
    found = news(tmp_path, layout, Script(12, [5.5], [HEADLINE, NAME], flag="ÚLTIMA HORA"))
    assert [(text.kind, text.text) for text in found] == [HEADLINE[2:], NAME[2:]]
    assert [time / 1000 for text in found for time in (text.start, text.end)] == approx([0.5, 5, 6, 10], abs=1.6)


@pytest.mark.parametrize("style", ["stacked", "comma"])
def test_japanese_straps(tmp_path, style):
    straps = [HEADLINE._replace(text="日銀が政策金利を引き上げ"), NAME._replace(text="山田太郎\n札幌市の住民")]
    found = news(tmp_path, replace(SD, font="ipag", name_style=style), Script(11, [], straps), "ja")
    assert [(text.kind, text.text) for text in found] == [strap[2:] for strap in straps]


@pytest.mark.parametrize("separator", ["  •  ", " " * 10, "  |  ", "    —    "], ids=["bullet", "gap", "bar", "dash"])
def test_an_interlaced_crawl_is_joined_into_whole_items_in_the_same_words_at_each_lap(tmp_path, separator):
    found = news(tmp_path, replace(SD, ticker=separator, speed=0.16), Script(14, [6], [], ITEMS))
    assert {(text.kind, text.text) for text in found} == {("ticker", item) for item in ITEMS}
    assert len(found) > len(ITEMS)


def pictures(count, draw):
    return [(1000 * second, draw(second)) for second in range(count)]


def lettered(lines, top=300, layout=Layout(640, 360, "", False, 0)):  # noqa: B008
    luma = np.full((360, 640), 90, np.uint8)
    for text in lines:
        line = layout.line(text, 0.04, (235, 40))[:, :600, 0]
        luma[top : top + len(line), 30 : 30 + line.shape[1]] = line
        top += len(line)
    return luma


def told(shown, restarts=False):
    seen, state, texts = watcher.State(), tracker.State(), {}
    for time, luma in [*shown, (shown[-1][0], None)]:
        seen, looks = (seen, watcher.finish(seen, time)) if luma is None else watcher.step(seen, time, luma)
        state, new = tracker.step(state, map(ocr.read, looks), "pt")
        texts |= {(text.start, text.text): text for text in new}
        if restarts:
            seen, state = wire.unpack(wire.pack((seen, state)), tuple[watcher.State, tracker.State])
    return list(texts.values())


def test_brief_lines_that_take_turns_at_the_foot_are_a_ticker_and_a_restart_changes_nothing():
    items = [
        "Papa apela à paz no Sudão",
        "Gasóleo desce três cêntimos",
        "Metro prolonga o horário",
        "Bolsa fecha a subir",
    ]
    shown = pictures(20, lambda second: lettered([items[second // 5]], top=335))
    assert [(text.kind, text.text) for text in told(shown)] == [("ticker", item) for item in items]
    assert told(shown, restarts=True) == told(shown)


def test_a_headline_stays_one_over_such_a_ticker_but_a_banner_over_several_headlines_does_not():
    lines = [
        "Papa apela à paz no Sudão",
        "Gasóleo desce três cêntimos",
        "Metro prolonga o horário",
        "Bolsa a subir hoje",
    ]

    def kind(top):
        standing = lettered(["Eleições em todo o país"], top=20)
        shown = pictures(20, lambda second: np.vstack([standing[:100], lettered([lines[second // 5]], top)[100:]]))
        return next(text.kind for text in told(shown) if text.text.startswith("Eleições"))

    assert (kind(335), kind(280)) == ("headline", "other")


def test_a_role_too_short_to_be_found_alone_is_read_with_its_name():
    assert [text.text for text in told(pictures(3, lambda _: lettered(["Siobhan McAllister", "Juiz"])))] == [
        "Siobhan McAllister\nJuiz"
    ]


@pytest.mark.parametrize(("shades", "less"), [((25, 230), 4), ((235, 70), 0)], ids=["unlike and tight", "alike"])
def test_a_flag_on_its_own_plate_is_no_part_of_the_headline_beside_it(shades, less):
    layout, luma = Layout(640, 360, "", False, 0), np.full((360, 640), 90, np.uint8)
    parts = layout.line("ROMA", 0.05, shades), layout.line("Papa apela à paz no Sudão", 0.05, (235, 40))
    line = np.hstack([parts[0][:, : -less or None, 0], parts[1][:, less:, 0]])
    luma[290 : 290 + len(line), 30 : 30 + line.shape[1]] = line
    found = {text.text: text.kind for text in told(pictures(3, lambda _: luma))}
    assert found == {"ROMA": "other", "Papa apela à paz no Sudão": "headline"}


def test_a_strap_that_is_seen_once_and_then_sliding_off_is_no_crawl():
    strap = lettered(["Papa apela à paz no Sudão e na Etiópia"])
    sliding, empty = np.pad(strap[:, 60:], ((0, 0), (0, 60)), "edge"), lettered([])
    found = told([(2000 * number, luma) for number, luma in enumerate([empty, strap, sliding, empty, empty])])
    assert [(text.kind, text.text) for text in found] == [("headline", "Papa apela à paz no Sudão e na Etiópia")]


def test_the_detector_has_no_weights_that_are_slow_to_multiply():
    for tensor in onnx.load(hub.prepared(networks.MODEL) / "detector.onnx").graph.initializer:
        values = np.abs(onnx.numpy_helper.to_array(tensor))
        assert not ((values > 0) & (values < np.finfo(np.float32).tiny)).any()


def test_a_number_that_changes_is_read_again():
    shown = pictures(8, lambda second: lettered([f"Incêndio faz {12 if second < 4 else 37} feridos"]))
    assert [text.text for text in told(shown)] == ["Incêndio faz 12 feridos", "Incêndio faz 37 feridos"]


@pytest.mark.parametrize("stays", [1, 2], ids=["flashing", "pages"])
def test_a_picture_full_of_text_is_cut_out_within_the_allowance(stays):
    def page(second):
        dice = random.Random(second // stays)
        return lettered(["".join(dice.choices("abcdefghij klmnop", k=70)) for _ in range(16)], top=5)

    state, cells = watcher.State(), 0
    for time, luma in pictures(20, page):
        state, looks = watcher.step(state, time, luma)
        cells += sum(crop.fresh.size for look in looks for crop in look.crops)
        assert sum(len(look.strips) for look in looks) <= watcher.MOST_CRAWLS
    assert cells <= watcher.MOST_CELLS_SAVED + 20 * watcher.CELLS_A_SECOND


@pytest.mark.parametrize("shape", [(2, 2), (9, 700), (640, 360), (90, 160)])
def test_noise_of_any_size_holds_no_text(shape):
    noise = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    assert told(pictures(3, lambda second: noise)) == []
