"""What the first bytes of a frame of broadcast sound say, where FFmpeg does not pass it on."""

from av import AudioCodecContext, Packet

AAC_RATES = (96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350)
AAC_FRAME_SAMPLES = 1024


def codec(packet: Packet) -> str | None:
    """The decoder that a frame's sync word calls for."""
    head = _head(packet)
    sync = int.from_bytes(head[:2])
    if sync == 0x0B77:
        return "ac3" if head[5] >> 3 <= 10 else "eac3"
    if sync & 0xFFF6 == 0xFFF0:
        return "aac"
    if sync & 0xFFE0 == 0x56E0:
        return "aac_latm"
    return "mp2float" if sync & 0xFFE6 == 0xFFE4 else None


def aac_length_ms(packet: Packet) -> float | None:
    """FFmpeg goes on counting AAC at its first rate, whatever comes later. None if this frame does not say."""
    head, kind = _head(packet), codec(packet)
    if kind == "aac":
        rate, frames = head[2] >> 2 & 15, (head[6] & 3) + 1
    elif kind == "aac_latm" and head[3] < 0x40:  # it carries a configuration, of version 0
        rate, frames = (head[5] & 7) << 1 | head[6] >> 7, ((head[3] & 31) << 1 | head[4] >> 7) + 1
    else:
        return None
    return 1000 * AAC_FRAME_SAMPLES * frames / AAC_RATES[rate] if rate < len(AAC_RATES) else None


def is_dual_mono(packet: Packet, decoder: AudioCodecContext) -> bool:
    """Whether the two channels are flagged as separate programmes."""
    if not decoder.name.startswith(("mp2", "mp3", "ac3", "eac3", "aac")):  # PCM could begin with anything
        return False
    head, kind = _head(packet), codec(packet)
    if kind == "mp2float":
        return head[3] >> 6 == 2
    if kind == "ac3":
        return head[6] >> 5 == 0
    if kind == "eac3":
        return head[4] >> 1 & 7 == 0
    if kind == "aac":  # two channels, the first of them coded alone, as in Japan
        return (head[2] & 1) << 2 | head[3] >> 6 == 2 and head[7 if head[1] & 1 else 9] >> 5 == 0
    return False


def _head(packet: Packet) -> bytes:
    return bytes(memoryview(packet)[:10]).ljust(10, b"\0")
