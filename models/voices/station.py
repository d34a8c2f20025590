"""What a station does to sound on its way to air, simulated with FFmpeg's filters and codecs."""

import io

import av
import numpy as np

from appliance.timeline import RATE, Floats

# Attack and decay in seconds, the knee, and a curve in decibels that brings every band to much the same level.
_BAND = "0.005,0.1 6 -80/-70,-55/-32,-35/-22,0/-16"
MULTIBAND = "mcompand=" + " | ".join(f"{_BAND} {hertz}" for hertz in (150, 500, 1500, 4000, 7900))
EQUALISER = "bass=g=8:f=120", "equalizer=f=600:g=-8", "equalizer=f=3000:g=8"
PHASE_ROTATOR = ("allpass=f=200:t=q:w=0.5",) * 4
CLIPPER = "volume=20", "asoftclip=type=hard", "volume=0.1"
TELEPHONE = "highpass=f=300", "highpass=f=300", "aresample=8000"
CODECS = {"mp2": ("mp2", 481), "aac": ("adts", 1024), "libmp3lame": ("mp3", 0)}  # container, delay in samples


def filtered(samples: Floats, *filters: str) -> Floats:
    """Through filters written as on FFmpeg's command line."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono")
    chain = [*filters, f"aformat=flt:{RATE}:mono", "abuffersink"]
    graph.link_nodes(source, *(graph.add(*step.split("=", 1)) for step in chain)).configure()
    graph.push(_frame(samples))
    graph.push(None)
    parts = []
    while True:
        try:
            parts.append(graph.pull().to_ndarray()[0])
        except av.EOFError:
            return np.concatenate(parts)


def coded(samples: Floats, codec: str = "mp2", bit_rate: int = 32_000, rate: int = RATE) -> Floats:
    """Through a codec, with its delay taken off. The default has as many bits a sample as 192 kbit/s stereo."""
    (container, delay), file = CODECS[codec], io.BytesIO()
    with av.open(file, "w", container) as media:
        stream = media.add_stream(codec, rate, layout="mono", bit_rate=bit_rate, options={"aac_coder": "fast"})
        media.mux([*stream.encode(_frame(np.pad(samples, (0, RATE)).clip(-1, 1))), *stream.encode(None)])
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(io.BytesIO(file.getvalue())) as media:
        parts = [part.to_ndarray()[0] for frame in media.decode() for part in resampler.resample(frame)]
    return np.concatenate(parts)[delay * RATE // rate :][: len(samples)]


def aired(samples: Floats) -> Floats:
    """Through multiband compression and the codec, which make different voices sound more alike."""
    return coded(filtered(samples, *PHASE_ROTATOR, MULTIBAND))


def _frame(samples: Floats) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
    frame.rate, frame.pts = RATE, 0
    return frame
