import random
from datetime import UTC, date, datetime, timedelta
from pathlib import PurePath
from zoneinfo import ZoneInfo

import pytest

from appliance.errors import NewswatchError
from appliance.formats import dates

LISBON = ZoneInfo("Europe/Lisbon")
EVENING = datetime(1998, 7, 21, 19, 30, tzinfo=UTC)  # 20:30 in Lisbon's summer
TYPED = """1998-07-21 20:30|1998/7/21 20h30|1998-07-21T20:30:00|1998-07-21T19:30:00.000Z|1998-07-21 19:30 UTC
1998-07-21 21:30 +02:00|1998-07-21T15:30-0400|1998-07-21 21:30 CEST|1998-07-21 20:30 GMT+1|19980721T2030|19980721203000
1998-07-21 21:30 Europe/Madrid|21/07/1998 20:30|21-07-98 20.30|7/21/1998 8:30 PM|7/21/98 8:30:00 p.m.|21.07.1998, 20:30
21 de Julho de 1998 às 20h30|terça-feira, 21 de julho de 1998 20:30|21-Jul-98 20:30|Tuesday, July 21, 1998 at 8:30pm
21st July 1998 20:30|Jul 21 1998 20:30|21 de xullo de 1998 20:30|1998年7月21日 20時30分|１９９８/０７/２１ ２０:３０
35997.8541666667|35997,8541666667|1998-07-21 20:30:00:00|'1998-07-21 20:30|1998–07–21 20:30"""


@pytest.mark.parametrize("typed", TYPED.replace("\n", "|").split("|"))
def test_one_time_as_people_write_it(typed):
    assert dates.parse(typed, LISBON) == (EVENING, False)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("01/03/1998 20:00", "day or the month first"),
        ("1998-03-29 01:30", "clocks went forward"),
        ("1998-10-25 01:30", r"came twice.*\+0100 or \+0000"),
        ("1965-01-01", "from 1971"),
        *((typed, "is not a time") for typed in ("1998-02-30", "20:00", "1998", "####", "1998-07-21 20:61", "")),
        *((f"1998-07-21 20:30 {zone}", "is not a time") for zone in ("XYZ", "Europe/Nowhere", "+25")),
    ],
)
def test_what_is_unclear_is_refused(typed, cause):
    with pytest.raises(NewswatchError, match=cause):
        dates.parse(typed, LISBON)


def test_days_orders_and_the_small_hours():
    assert dates.parse("01/03/1998", UTC, "dmy") == (datetime(1998, 3, 1, tzinfo=UTC), True)
    assert dates.parse("01/03/1998 12:05 am", UTC, "mdy").moment == datetime(1998, 1, 3, 0, 5, tzinfo=UTC)
    assert dates.parse("1998-03-01 25:30", UTC).moment == datetime(1998, 3, 2, 1, 30, tzinfo=UTC)
    assert dates.order_of(["01/03/1998", "13/03/1998", "1998-03-14"]) == {"dmy"}


def test_any_time_comes_back_from_its_text_and_from_a_name():
    chance = random.Random(1)
    for _ in range(200):
        moment = datetime(1971, 1, 1, tzinfo=UTC) + timedelta(minutes=chance.randrange(50 * 365 * 1440))
        for form, order in (("%Y-%m-%d %H:%M", None), ("%d/%m/%y %H:%M", "dmy"), ("%m/%d/%Y %I:%M %p", "mdy")):
            assert dates.parse(f"{moment:{form}}", UTC, order).moment == moment
        for form in ("%Y%m%d%H%M", "%d-%b-%Y_%Hh%M", "%Y/%m/%d/tj_%H%M"):
            path = PurePath(f"/arquivo 2003/RTP1_{moment:{form}}_v2.mp4")
            assert dates.NamePattern(form).read(path, UTC) == (moment, False)


@pytest.mark.parametrize("pattern", ["%H%M", "%Y-%m", "%Y%m%d%d", "%Y%m%d%q"])
def test_a_pattern_that_gives_no_date_is_refused(pattern):
    with pytest.raises(NewswatchError, match="a pattern"):
        dates.NamePattern(pattern)


def test_the_dates_that_names_hold():
    for name in ("tj_1998-07-21", "TJ19980721_2000", "199807212000", "21.07.1998 jornal", "21 Julho 1998", "21071998"):
        assert dates.days_in(f"{name}.mp4") == {date(1998, 7, 21)}, name
    for name in ("mundial 1998", "LX00123456", "1920x1080_50", "84-121123-0008", "parte 1-2-10", "19981399"):
        assert not dates.days_in(f"{name}.mp4"), name
