from appliance.audio.roles import Visit, roles


def cast(script):
    """Roles by letter, from turns such as "A20 r35": a speaker, then seconds."""
    visits, now = [], 1_750_000_000_000
    for turn in script.split():
        visits.append(Visit(ord(turn[0]), now, now := now + 1000 * int(turn[1:])))
    found = roles(visits)
    return tuple("".join(sorted(chr(s) for s in found if found[s] == role)) for role in ("anchor", "reporter"))


def test_the_anchor_is_known_during_the_first_report():
    assert cast("A20 r25 g10 r5") == ("A", "r")


def test_a_report_on_its_own_has_no_anchor():
    assert cast("r10 g4 r12 g3 r5 h3 i2 r15 j5 r6") == ("", "r")


def test_a_reporter_with_many_quotes_is_no_anchor():
    assert cast("A15 r20 g8 r20 h9 r20 i12 r25 j7 r20 k6 r20 A15 s30 l10 s20 A10") == ("A", "rs")


def test_someone_quoted_all_through_the_programme_is_no_anchor():
    assert cast("A15 r30 p20 r30 A15 s30 p20 s30 A15 t30 p20 t30 A15 u30 p20 u30 A5") == ("A", "rstu")


def test_two_anchors_take_turns():
    assert cast("A8 B8 A15 r30 g9 r20 B15 s30 h9 s20 A15 t30 i9 t20 B15 u30 j9 u20 A5 B5") == ("AB", "rstu")


def test_sport_has_its_own_anchor():
    news = " ".join(f"A20 {r}40 {g}10 {r}30" for r, g in zip("abcdefghij", "0123456789", strict=True))
    assert cast(f"{news} A5 S20 r40 x9 r30 S20 s40 y9 s30 S20 t40 z9 t30 S10 A15")[0] == "AS"


def test_a_bulletin_of_short_items_has_an_anchor():
    assert cast("A30 g10 A40 h12 A35 i8 A20") == ("A", "")


def test_a_studio_guest_is_no_anchor():
    assert cast("A20 r40 g9 r20 " + "A10 p40 " * 8 + "A15 s40 h9 s20 A5")[0] == "A"


def test_a_second_presenter_who_introduces_no_reports_is_an_anchor():
    assert cast("A15 r40 g9 r30 B25 A15 s40 h9 s30 B20 A15 t40 i9 t30 B20 A10") == ("AB", "rst")
    assert cast("A8 B8 A8 B8 A15 r60 g9 r40 A10 B25 A15 s60 h9 s40 A10 B20 A10") == ("AB", "rs")


def test_someone_whom_the_anchor_keeps_quoting_is_no_presenter():
    assert cast("A8 p5 A25 r60 g9 r40 A20 p12 A15 s60 h9 s40 A20 p14 A15 t60 i9 t40 A20 p10 A10")[0] == "A"
    assert cast("A15 r30 p9 r30 p9 A15 s60 p9 s40 p9 A15 t60 p9 t40 p9 A10")[0] == "A"


def test_a_report_that_is_aired_again_and_again_makes_no_anchor():
    assert cast("A15 r20 g9 r20 A15 s20 h9 s20 A15 t20 i9 t20 " * 5) == ("A", "rst")
