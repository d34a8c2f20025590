"""Transcribe a 16 kHz mono file with faster-whisper's batched pipeline, with word times, and time it.

usage: python whisper.py MODEL_DIR THREADS LANGUAGE BEAM FILE
MODEL_DIR is made from openai/whisper-small if it is not there. Prints JSON: the text, and the seconds after loading.
"""

import json
import sys
import time
from pathlib import Path

import soundfile
from ctranslate2.converters import TransformersConverter
from faster_whisper import BatchedInferencePipeline, WhisperModel

folder, threads, language, beam, file = sys.argv[1:]
if not Path(folder).is_dir():
    TransformersConverter("openai/whisper-small", copy_files=["tokenizer.json"]).convert(folder, quantization="int8")
model = BatchedInferencePipeline(WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=int(threads)))
samples, _ = soundfile.read(file, dtype="float32")

start = time.perf_counter()
segments, _ = model.transcribe(samples, language, beam_size=int(beam), word_timestamps=True, without_timestamps=False)
text = " ".join(segment.text for segment in segments)
json.dump({"text": text, "seconds": time.perf_counter() - start}, sys.stdout)
