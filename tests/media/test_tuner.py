"""Transport streams that change, in files."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.errors import NewswatchError
from appliance.media import psi
from appliance.media.transport import ByteChunk, blocks
from appliance.timeline import RATE
from tests.media.broadcast import Sound, air, keeping, pids, seconds_in, whole
from tests.media.making import multiplexed, notes, read

PMT_PID = 0x1001


def saved(folder, data):
    (folder / "in.ts").write_bytes(data if isinstance(data, bytes) else whole(data))
    return folder / "in.ts"


def packets(timed):
    data = whole(timed)
    return [(pid, data[188 * n : 188 * n + 188]) for n, pid in enumerate(pids(data))]


@pytest.mark.parametrize("service", [None, 1, "Um"])
def test_a_renumbered_service_is_heard_whole(tmp_path, service):
    path = saved(tmp_path, air(0, 4) + air(4, 8, Sound("ac3", pid=0x201), service=7, name="Outro"))
    assert seconds_in(read(path, service=service)[0]) == list(range(8))
    assert notes(path, service=service) == ([], [])


@pytest.mark.parametrize("where", [0.3, 0.5, 0.71])
def test_tables_that_change_in_the_middle_of_a_pes_packet_cost_no_sample(tmp_path, where):
    plain = packets(air(0, 6, max_delay="700000"))
    described = next(packet for pid, packet in packets(air(0, 1, Sound(pid=0x100), Sound())) if pid == PMT_PID)
    middle = round(len(plain) * where)
    changed = [packet for _, packet in plain[:middle]] + [described]
    changed += [described if pid == PMT_PID else packet for pid, packet in plain[middle:]]
    expected, _ = read(saved(tmp_path, b"".join(packet for _, packet in plain)))
    np.testing.assert_array_equal(read(saved(tmp_path, b"".join(changed)))[0], expected)


@pytest.mark.parametrize("tables_at", [3.6, 4.5])
def test_the_pmt_may_change_a_little_before_or_after_the_pids_do(tmp_path, tables_at):
    old, new = air(0, 8), air(0, 8, Sound("ac3", pid=0x201))
    timed = keeping(old, lambda second, pid: second < (4 if pid == 0x101 else tables_at))
    timed += keeping(new, lambda second, pid: second >= (4 if pid == 0x201 else tables_at))
    sound, _ = read(saved(tmp_path, sorted(timed, key=lambda part: part[0])))
    assert seconds_in(sound) == list(range(8))
    assert (np.abs(sound[: len(sound) // 160 * 160]).reshape(-1, 160).max(axis=1) < 0.01).sum() < 12


@pytest.mark.parametrize(("before", "after"), [(bytes(4), b""), (b"", bytes(16))])
def test_packets_of_192_and_204_bytes(tmp_path, before, after):
    data = b"".join(before + packet + after for _, packet in packets(air(0, 4)))
    assert seconds_in(read(saved(tmp_path, data))[0]) == list(range(4))


def test_a_stream_with_no_tables_or_with_junk_before_it(tmp_path):
    bare = keeping(air(0, 4), lambda second, pid: pid == 0x101)
    for data in (whole(bare), bytes(5000) + whole(air(0, 4))):
        assert seconds_in(read(saved(tmp_path, data))[0]) == list(range(4))


def test_sound_that_is_announced_only_later(tmp_path):
    path = saved(tmp_path, air(0, 4, picture="mpeg2video", mute=True) + air(4, 8, picture="mpeg2video"))
    assert seconds_in(read(path)[0]) == [4, 5, 6, 7]
    with pytest.raises(NewswatchError, match="it has no audio track"):
        read(saved(tmp_path, air(0, 4, picture="mpeg2video", mute=True)))


def scrambled(timed):
    return b"".join(p[:3] + bytes([p[3] | 0x80 * (pid == 0x101)]) + p[4:] for pid, p in packets(timed))


def test_scrambled_sound_is_said_to_be_dropped(tmp_path):
    path = saved(tmp_path, whole(air(0, 4)) + scrambled(air(4, 8)))
    assert notes(path)[1] == [f"{path}: some of its sound is scrambled"]
    with pytest.raises(NewswatchError, match="scrambled"):
        read(saved(tmp_path, scrambled(air(0, 4))))


def test_sound_that_cannot_be_decoded_is_said_to_be_dropped(tmp_path):
    random = np.random.default_rng(0)
    sent = packets(air(4, 12, Sound("aac")))
    noise = b"".join(p[:24] + random.bytes(164) if pid == 0x101 and not p[3] & 0x20 else p for pid, p in sent)
    assert "cannot be decoded" in notes(saved(tmp_path, whole(air(0, 4, Sound("aac"))) + noise))[1][0]


def test_a_service_that_cannot_be_followed_is_said_to_be_dropped(tmp_path):
    others = {n: air(4, 10, Sound(pid=0x200 + n), service=n, name=str(n)) for n in (2, 3)}
    path = saved(tmp_path, air(0, 4) + multiplexed(others))
    assert len(read(path)[0]) / RATE == pytest.approx(4, abs=0.1)
    assert "sound stops before the end" in notes(path)[1][0]


def test_holes_and_leaps_are_told(tmp_path):
    path = saved(tmp_path, air(0, 2) + air(14, 16) + air(16, 18, clock=990))
    assert [line.removeprefix(f"{path}: ") for line in notes(path)[0]] == [
        "it has no sound from 0:02 to 0:14",
        "at 0:16 its clock leaps 16:30 ahead; if that much was lost, later times are early by it",
    ]


@pytest.mark.parametrize(
    ("sent", "name"), [(b"Not\xc2icias", "Notícias"), (b"\x05Not\xedcias", "Notícias"), (b"\x86RTP\x87 1", "RTP 1")]
)
def test_names_in_dvbs_alphabets(sent, name):
    descriptor = bytes([0x48, len(sent) + 3, 1, 0, len(sent)]) + sent
    body = bytes([0, 1, 0xC1, 0, 0, 0, 1, 0xFF, 0, 9, 0xFC, 0x80, len(descriptor)]) + descriptor
    section = bytes([0x42, 0xF0, len(body) + 4]) + body
    tables = psi.Tables()
    tables.read(psi.SDT_PID, (b"G\x40\x11\x10\0" + section + psi.crc(section)).ljust(188, b"\xff"))
    assert tables.names[9][0] == name


STREAM = whole(air(0, 1) + air(1, 2, Sound(pid=0x201), service=7))


@settings(max_examples=30)
@given(st.lists(st.integers(0, len(STREAM)), max_size=8))
def test_bytes_may_be_cut_anywhere(cuts):
    edges = [0, *sorted(cuts), len(STREAM)]
    found = list(blocks(ByteChunk(STREAM[a:b]) for a, b in zip(edges, edges[1:], strict=False)))  # noqa: RUF007
    assert b"".join(block.packets.tobytes() for block in found) == STREAM
    assert [service.number for service in found[-1].services] == [7]


@settings(max_examples=100)
@given(st.sampled_from([psi.PAT, psi.PMT, psi.SDT]), st.binary(min_size=5, max_size=170))
def test_senseless_tables_with_a_right_checksum_raise_nothing(table, body):
    section = bytes([table, 0xB0, len(body) + 4]) + b"\0\1\xc1" + body[3:]
    pid = {psi.PAT: 0, psi.PMT: PMT_PID, psi.SDT: psi.SDT_PID}[table]
    packet = (b"G" + (0x4000 | pid).to_bytes(2) + b"\x10\0" + section + psi.crc(section)).ljust(188, b"\xff")
    for block in blocks([ByteChunk(STREAM[:1880] + packet)]):
        assert all(service.sound_pids <= service.pids | {0x1FFF, PMT_PID} for service in block.services)


def test_a_short_jump_that_the_sender_announces_is_no_loss(tmp_path):
    path = saved(tmp_path, air(0, 4) + air(4, 8, clock=45, mpegts_flags="initial_discontinuity"))
    assert seconds_in(read(path)[0]) == list(range(8))


def test_a_local_playlist_is_followed_through_an_advert_break(tmp_path):
    parts = [air(0, 2), air(2, 4, Sound("aac", pid=0x201), clock=45), air(4, 6)]
    for number, part in enumerate(parts):
        (tmp_path / f"part {number}.ts").write_bytes(whole(part))
    entries = "".join(f"#EXT-X-DISCONTINUITY\n#EXTINF:2,\npart {number}.ts\n" for number in range(3))
    (tmp_path / "list.m3u8").write_text(f"#EXTM3U\n{entries}")
    assert seconds_in(read(tmp_path / "list.m3u8")[0]) == list(range(6))


@pytest.mark.parametrize("bit", [0x02, 0x08, 0x20])
def test_one_damaged_stamp_shifts_nothing(tmp_path, bit):
    data = bytearray(whole(air(0, 8)))
    data[data.index(b"\0\0\1\xc0", len(data) // 2) + 11] ^= bit  # a third of a second to 6 s, either way
    assert seconds_in(read(saved(tmp_path, bytes(data)))[0]) == list(range(8))
